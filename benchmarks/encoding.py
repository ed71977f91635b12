"""Encoding speed beside sentence-transformers on the same model and clauses, and how estimates move."""

import tempfile
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch
from sentence_transformers import SentenceTransformer

from benchmarks.common import parser, read, timed
from causal_tasks.cohorts.from_reviews import draft_cohort
from causal_tasks.fitting.cohorts import Texts, effect_of
from causal_tasks.labels.pretrained import label_with_models
from causal_tasks.runners.local import open_job
from causal_tasks.stages.job import Job
from causal_tasks.stages.split import load_corpus, load_split_reviews
from causal_tasks.store import open_store
from causal_tasks.study import build_study
from causal_tasks.text.encoder import Encoder
from causal_tasks.text.pretrained import hardware, locate

BATCH_SIZES = (32, 64, 128, 256, 512)
TRIAL_TEXTS = 3_000


def best_peer(folder: Path, texts: list[str]) -> tuple[Any, str]:
    """sentence-transformers in the machine's half precision, with its quickest attention and batch size."""
    trials = {}
    for attention in ("sdpa", "eager"):
        options = {"dtype": hardware().dtype, "attn_implementation": attention}
        model = SentenceTransformer(str(folder), model_kwargs=options)
        model.encode(texts[:200])
        for size in BATCH_SIZES:
            encode = partial(model.encode, batch_size=size)
            name = f"{hardware().precision}, {attention}, batches of {size}"
            trials[timed(partial(encode, texts[:TRIAL_TEXTS]))[1]] = (encode, name)
    return trials[min(trials)]


def product_limit() -> float:
    """The most operations a second that a large matrix product reaches, in the encoder's precision."""
    square = torch.randn(2_048, 2_048).to(hardware().device, hardware().dtype)
    return 2 * len(square) ** 3 / min(timed(lambda: (square @ square)[0, 0].item())[1] for _ in range(20))


def operations(encoder: Encoder, texts: list[str]) -> float:
    """Two for each token and each weight of the layers' matrices. Attention's own products are left out."""
    weights = sum(each.numel() for each in encoder.reader.model.encoder.parameters() if each.ndim == 2)
    return 2.0 * weights * sum(map(len, encoder.reader.tokenizer(texts).input_ids))


def effects(job: Job, vectors: np.ndarray) -> pd.DataFrame:
    """From these vectors, through the labels, to each aspect's estimate."""
    study, corpus, found = job.study, load_corpus(job), {}
    data, _ = label_with_models(job.store, study, load_split_reviews(job), corpus, study.aspects, vectors)
    for index, aspect in enumerate(study.aspects):
        draft = draft_cohort(data, index, study)
        effect = effect_of(draft.counts(aspect.name), draft, study, Texts(corpus.texts, data.tone, vectors))
        found[aspect.name] = {"estimate": effect.estimate, "error": effect.std_error}
    return pd.DataFrame(found, dtype=float).T.dropna()


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--reviews", type=int, default=3_000)
    given = arguments.parse_args()
    reviews = read(given.data, "icecream").sample(given.reviews, random_state=0)
    with tempfile.TemporaryDirectory() as home:
        job = open_job(
            build_study({"name": "encoding", "aspects": "food_products"}), open_store(home), reviews
        )
        texts, (folder, _) = load_corpus(job).texts["text"].tolist(), locate(job.study.encoder)
        ours, (tuned, setting) = Encoder(folder), best_peer(folder, texts)
        encoders: dict[str, Any] = {
            "sentence-transformers, defaults": SentenceTransformer(str(folder)).encode,
            f"sentence-transformers, {setting}": tuned,
            "whystars": ours,
        }
        print(f"{len(texts):,} clauses on {hardware().device}, {torch.get_num_threads()} threads")
        results = {}
        for label, encode in encoders.items():
            encode(texts[:200])
            results[label] = timed(partial(encode, texts))
        reference, default_seconds = next(iter(results.values()))
        for label, (vectors, seconds) in results.items():
            cosine = (vectors * reference).sum(1) / np.linalg.norm(vectors.astype("f4"), axis=1)
            speed = f"{len(texts) / seconds:,.0f} clauses/s, {default_seconds / seconds:.2f}x"
            print(f"{label}: {speed}, least cosine {cosine.min():.4f}")
        rate, limit = operations(ours, texts) / seconds, product_limit()
        print(f"{rate / 1e9:,.0f} of {limit / 1e9:,.0f} billion operations a second, or {rate / limit:.0%}")

        exact, quick = effects(job, reference.astype(np.float16)), effects(job, vectors)
        moved = (quick["estimate"] - exact["estimate"]) / exact["error"]
        print(exact.assign(moved=moved).round(3).rename(columns={"moved": "moved, in errors"}).to_string())


if __name__ == "__main__":
    main()
