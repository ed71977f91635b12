"""A language model's sentences: zero-shot, three examples and fine-tuned, with and without sign tags.

References are model-labelled: sentence patterns that a model wrote, filled with each piece's names.
METEOR matches words and stems, without WordNet's synonyms.
"""

import json
import random
import tempfile
from itertools import permutations
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd

from benchmarks.common import parser
from causal_tasks.ingest.map_file import read_map
from causal_tasks.narrate.checker import check
from causal_tasks.narrate.language import writer
from causal_tasks.narrate.language_teaching import teach
from causal_tasks.narrate.maps import Edge, SignedMap
from causal_tasks.narrate.pieces import Piece, linearise, split_map
from causal_tasks.text.pretrained import locate

VERBS = ({1: "increases", -1: "decreases"}, {1: "raises", -1: "lowers"}, {1: "boosts", -1: "reduces"})
THINGS = ("harbour", "bakery", "library", "orchard", "museum", "ferry", "garden", "theatre", "quarry")
MEASURES = ("noise", "upkeep", "visits", "morale", "debt", "waiting time", "fame", "waste", "repair cost")
ENCODER, ENCODER_LAYER = "distilbert/distilbert-base-uncased", 5
FAULTS = ("missing", "flipped", "reversed", "invented")


def references(piece: Piece) -> list[str]:
    """The piece in each pair of verbs."""
    sentences = []
    for verbs in VERBS:
        text, last = "", None
        for edge in piece.edges:
            if last is None:
                subject = edge.source
            elif edge.source == last.source:
                subject = " and"
            elif edge.source == last.target:
                subject = ", which"
            else:
                subject = f", and {edge.source}"
            text, last = f"{text}{subject} {verbs[edge.sign]} {edge.target}", edge
        sentences.append(f"{text[0].upper()}{text[1:]}.")
    return sentences


def made_up_pairs(count: int, tags: bool) -> list[tuple[str, str]]:
    """Pieces of random maps, whose signs have nothing to do with their names."""
    rng = random.Random(0)
    names = [*MEASURES, *(f"{thing} {measure}" for thing in THINGS for measure in MEASURES)]
    pieces: list[Piece] = []
    while len(pieces) < count:
        nodes = [rng.choice((name, name.title())) for name in rng.sample(names, 7)]
        links = rng.sample(list(permutations(nodes, 2)), 8)
        pieces += split_map(SignedMap(tuple(Edge(*link, rng.choice((1, -1))) for link in links)))
    return [(linearise(piece, tags), rng.choice(references(piece))) for piece in pieces[:count]]


def sentences_of(pieces: list[Piece], model: str, setting: str, tags: bool, pairs: int) -> list[str]:
    if setting != "fine-tuned":
        return writer(model, shots=0 if setting == "zero-shot" else 3, tags=tags)(pieces)
    with tempfile.TemporaryDirectory() as folder:
        teach(made_up_pairs(pairs, tags), model, Path(folder), epochs=1)
        return writer(folder)(pieces)


def scores(pieces: list[Piece], written: dict[str, list[str]]) -> pd.DataFrame:
    """Text scores against the best of a piece's references, and the checker's counts of edges."""
    from bert_score import BERTScorer
    from nltk import wordpunct_tokenize as words
    from nltk.translate.meteor_score import meteor_score
    from rouge_score.rouge_scorer import RougeScorer

    def meteor(known: list[str], text: str) -> float:
        no_synonyms = SimpleNamespace(synsets=lambda word: [])
        return float(meteor_score(list(map(words, known)), words(text), wordnet=no_synonyms))

    rouge = RougeScorer(["rougeL"], use_stemmer=True)
    bert = BERTScorer(model_type=str(locate(ENCODER)[0]), num_layers=ENCODER_LAYER, nthreads=0)
    wanted = [references(piece) for piece in pieces]
    rows = {}
    for name, texts in written.items():
        both = list(zip(wanted, texts, strict=True))
        readings = [check(text, piece) for text, piece in zip(texts, pieces, strict=True)]
        rows[name] = {
            "ROUGE-L": np.mean([rouge.score_multi(known, text)["rougeL"].fmeasure for known, text in both]),
            "METEOR": np.mean([meteor(known, text) for known, text in both]),
            # bert-score cannot encode an empty text under transformers 5.
            "BERTScore": bert.score([text or "." for text in texts], wanted)[2].mean().item(),
            "faithful": sum(each.faithful for each in readings),
            **{kind: sum(getattr(each, kind) for each in readings) for kind in ("right", *FAULTS)},
        }
    return pd.DataFrame.from_dict(rows, orient="index")


def main() -> None:
    own = parser(__doc__)
    own.add_argument("--model", default="google/flan-t5-small", help="default: %(default)s")
    own.add_argument("--pairs", type=int, default=320, help="to fine-tune on, once (default: %(default)s)")
    own.add_argument("--sentences", type=Path, help="a JSON file that keeps the sentences, to score again")
    given = own.parse_args()
    maps = [read_map(str(path)) for path in sorted((given.data / "maps").glob("*.csv"))]
    pieces = [piece for signed in maps for piece in split_map(signed)]
    print(f"{len(pieces)} pieces, {sum(len(piece.edges) for piece in pieces)} edges", flush=True)
    kept = json.loads(given.sentences.read_text()) if given.sentences and given.sentences.exists() else {}
    written = {}
    for setting in ("zero-shot", "three examples", "fine-tuned"):
        for tags in (True, False):
            name = f"{setting}, {'tags' if tags else 'no tags'}"
            key = f"{given.model}, {given.pairs} pairs, {name}"
            if key not in kept:
                kept[key] = sentences_of(pieces, given.model, setting, tags, given.pairs)
            written[name] = kept[key]
            if given.sentences:
                given.sentences.write_text(json.dumps(kept, indent=1))
    written["a reference"] = [references(piece)[0] for piece in pieces]
    opposite = (tuple(Edge(edge.source, edge.target, -edge.sign) for edge in each.edges) for each in pieces)
    written["a reference, signs flipped"] = [references(Piece(edges))[0] for edges in opposite]
    print(scores(pieces, written).round(3).to_string())


if __name__ == "__main__":
    main()
