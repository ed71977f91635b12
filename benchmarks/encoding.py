"""Encoding speed beside sentence-transformers, on the same model and clauses, and the cost of a rerun."""

import tempfile
from functools import partial
from typing import Any

import numpy as np
import torch
from sentence_transformers import SentenceTransformer

from benchmarks.common import parser, read, timed
from causal_tasks.stages.pretrained import encode_texts
from causal_tasks.store import open_store
from causal_tasks.study import Study
from causal_tasks.text.corpus import build_corpus
from causal_tasks.text.encoder import Encoder
from causal_tasks.text.pretrained import hardware, locate


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--reviews", type=int, default=3_000)
    given = arguments.parse_args()
    reviews = read(given.data, "icecream")["text"].sample(frac=1, random_state=0)
    corpus = build_corpus(reviews[: given.reviews])
    texts, name = corpus.texts["text"].tolist(), Study(name="defaults").encoder
    folder, _ = locate(name)
    half = SentenceTransformer(str(folder), model_kwargs={"dtype": hardware().dtype})
    encoders: dict[str, Any] = {
        "sentence-transformers, defaults": SentenceTransformer(str(folder)).encode,
        f"sentence-transformers, {hardware().precision}": partial(
            half.encode, batch_size=1024 if torch.cuda.is_available() else 128
        ),
        "whystars": Encoder(folder),
    }
    print(f"{len(texts):,} clauses on {hardware().device}, {torch.get_num_threads()} threads")
    results = {}
    for label, encode in encoders.items():
        encode(texts[:200])
        results[label] = timed(partial(encode, texts))
    reference, default_seconds = next(iter(results.values()))
    for label, (vectors, seconds) in results.items():
        cosine = (vectors * reference).sum(1) / np.linalg.norm(vectors.astype("f4"), axis=1)
        print(
            f"{label:34}{len(texts) / seconds:8,.0f} clauses/s {default_seconds / seconds:5.2f}x"
            f"  least cosine {cosine.min():.4f}"
        )

    grown = build_corpus(reviews[: given.reviews * 101 // 100]).texts
    with tempfile.TemporaryDirectory() as home:
        for night, own in (
            ("first night", corpus.texts),
            ("rerun", corpus.texts),
            ("1% more reviews", grown),
        ):
            done, seconds = timed(partial(encode_texts, open_store(home), name, own))
            print(f"{night:18}encoded {done.encoded:6,} of {len(own):,} in {seconds:.2f} s")


if __name__ == "__main__":
    main()
