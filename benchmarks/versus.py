"""From the file `professors` to five effects, beside sentence-transformers with DoubleML.

The peer gets whystars' own cutting and labelling, encodes each distinct clause once, and gives DoubleML
scikit-learn's quickest learners at their defaults. It keeps nothing, so each night costs it the same.
"""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.common import parser, read, spawned, timed
from benchmarks.scale import write_study
from causal_tasks.study import load_study

OURS = """
import sys
from causal_tasks.runners.single import run_stage
from causal_tasks.store import open_store
from causal_tasks.study import load_study
study, store = load_study(sys.argv[1]), open_store(sys.argv[2])
run_stage("ingest", study, store)
print({each["aspect"]: round(each["estimate"], 3) for each in run_stage("estimate", study, store)["aspects"]})
"""
PEER = "import sys; from benchmarks.versus import peer; peer(*sys.argv[1:])"


def peer(path: str, home: str) -> None:
    from doubleml import DoubleMLData, DoubleMLIRM
    from scipy import sparse
    from sentence_transformers import SentenceTransformer
    from sklearn.linear_model import LinearRegression, LogisticRegression

    from causal_tasks.labels.pretrained import label_with_models
    from causal_tasks.store import open_store
    from causal_tasks.text.corpus import build_corpus
    from causal_tasks.text.pretrained import locate

    study, reviews = load_study(path), pd.read_csv(Path(path).with_name("reviews.csv"))
    corpus = build_corpus(reviews["text"])
    encoder = SentenceTransformer(str(locate(study.encoder)[0]))
    vectors, seconds = timed(lambda: encoder.encode(corpus.texts["text"].tolist()))
    data, _ = label_with_models(open_store(home), study, reviews, corpus, study.aspects, vectors)
    effects = {}
    for index, aspect in enumerate(study.aspects):
        labels, rest = (
            data.labels_of(index).query("label != 'mixed'"),
            corpus.clauses[~data.mentions[:, index]],
        )
        shape = (len(reviews), len(vectors))
        bags = sparse.csr_array((np.ones(len(rest), "f4"), (rest["review"], rest["row"])), shape)[
            labels["review"]
        ]
        means = bags @ vectors / np.maximum(bags.sum(1), 1)[:, None]
        outcome, treatment = reviews["rating"].to_numpy()[labels["review"]], labels["label"] == "positive"
        table = DoubleMLData.from_arrays(means, outcome, treatment.to_numpy(int))
        fitted = DoubleMLIRM(table, LinearRegression(), LogisticRegression()).fit()
        effects[aspect.name] = round(float(fitted.coef[0]), 3)
    print(effects, f"{seconds:.0f} s of encoding")


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--reviews", type=int, help="default: the whole file")
    given = arguments.parse_args()
    count = given.reviews or len(read(given.data, "professors", usecols=["rating"]))
    with tempfile.TemporaryDirectory() as scratch:
        place = Path(scratch)
        study, seconds = write_study(place, "teachers"), {}
        for name, size, script, home in (
            ("whystars, first run", count, OURS, "home"),
            ("whystars, 1% more", count * 101 // 100, OURS, "home"),
            ("peer", count, PEER, "peer"),
        ):
            spawned("-m", "benchmarks.reviews", given.data, "short", str(size), place / "reviews.csv")
            output, seconds[name], peak = spawned("-c", script, study, place / home)
            print(f"{name}: {seconds[name]:.1f} s, {peak:.2f} GB, {output.strip()}", flush=True)
    slowest = seconds.pop("peer")
    print(", ".join(f"{name}: {slowest / own:.1f} times as fast" for name, own in seconds.items()))


if __name__ == "__main__":
    main()
