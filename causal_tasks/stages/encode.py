"""Stage: encode the clauses that are new."""

from dataclasses import asdict

from causal_tasks.home.artifacts import Artifact, Output
from causal_tasks.home.cache import model_stamp
from causal_tasks.home.cache_rows import CacheRows
from causal_tasks.labels.pretrained import encode_texts, view_of
from causal_tasks.stages.job import Job
from causal_tasks.stages.split import load_corpus, split
from causal_tasks.text.vectors import Vectors


def encode(job: Job) -> Artifact:
    clauses = split(job)

    def compute() -> Output:
        if not job.study.needs_vectors:
            return Output({"space": None, "encoded": 0})
        return Output(asdict(encode_texts(job.store, job.study.encoder, load_corpus(job).texts)))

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
    texts = load_corpus(job).texts
    own = texts[texts["key"] % part[1] == part[0]]
    encoded = encode_texts(job.store, job.study.encoder, own).encoded if job.study.needs_vectors else 0
    return {"sentences": len(own), "encoded": encoded}


def load_vectors(job: Job) -> Vectors | None:
    """A view with a row for each of the corpus's texts, if the study needs vectors."""
    encoded = encode(job)

    def view() -> CacheRows:
        return view_of(job.store, job.study.encoder, load_corpus(job).texts, encoded.summary["space"])

    return job.once(("vectors", encoded.key), view) if job.study.needs_vectors else None
