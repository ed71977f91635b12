"""Stage: encode the clauses that are new."""

from dataclasses import asdict

import numpy as np
import pandas as pd

from causal_tasks.stages.cache import Cache, model_stamp
from causal_tasks.stages.job import Artifact, Job, Output
from causal_tasks.stages.pretrained import encode_texts
from causal_tasks.stages.split import split


def encode(job: Job) -> Artifact:
    clauses = split(job)

    def compute() -> Output:
        if not job.study.needs_vectors:
            return Output({"space": None, "encoded": 0})
        return Output(asdict(encode_texts(job.store, job.study.encoder, clauses.table("texts.parquet"))))

    return job.stored(
        "encode", [clauses.key, job.study.needs_vectors and model_stamp(job.study.encoder)], compute
    )


def encoded_counts(job: Job) -> dict[str, int]:
    """The snapshot's distinct clauses, and how many of them this job had to encode."""
    done = encode(job)
    return {
        "sentences": split(job).summary["sentences"],
        "encoded": done.summary["encoded"] if done.fresh else 0,
    }


def encode_part(job: Job, part: tuple[int, int]) -> dict[str, int]:
    """Fill one share of the cache, so that several machines can encode a large snapshot."""
    texts = split(job).table("texts.parquet")
    own = texts[texts["key"] % part[1] == part[0]]
    encoded = encode_texts(job.store, job.study.encoder, own).encoded if job.study.needs_vectors else 0
    return {"sentences": len(own), "encoded": encoded}


def load_vectors(job: Job, keys: np.ndarray) -> np.ndarray:
    vectors = Cache(job.store, encode(job).summary["space"])
    try:
        return vectors.read(keys)
    except LookupError:
        # The cache may be deleted to free space, and then it is filled again.
        texts: pd.DataFrame = split(job).table("texts.parquet")
        return Cache(job.store, encode_texts(job.store, job.study.encoder, texts).space).read(keys)
