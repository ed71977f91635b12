"""Stage: encode the clauses that are new."""

import numpy as np

from causal_tasks.home.artifacts import Output
from causal_tasks.home.cache import Cache, model_stamp
from causal_tasks.labels.pretrained import encode_texts, view_of
from causal_tasks.results.stages import Encoded
from causal_tasks.stages.job import Job, Request
from causal_tasks.stages.split import clauses, load_corpus
from causal_tasks.store import document
from causal_tasks.text.vectors import Vectors


def inputs(job: Job) -> str:
    encoder = job.study.vector_encoder
    return model_stamp(encoder) if encoder else ""


def compute(job: Job) -> Output:
    if not (encoder := job.study.vector_encoder):
        return Output(Encoded())
    encoded = encode_texts(job.store, encoder, load_corpus(job).texts)
    job.store.write(job.paths.pin("vectors"), document({"encoder": encoded.encoder, "space": encoded.space}))
    return Output(encoded)


def uncached(job: Job) -> int:
    """Counts the clauses left to encode, with no torch, by the cache that this encoder last filled."""
    keys, pin = load_corpus(job).texts["key"], job.paths.pin("vectors")
    last = job.store.read_json(pin) if job.store.exists(pin) else {}
    if last.get("encoder") != inputs(job):
        return len(keys)
    known = [shard.keys for shard in Cache(job.store, last["space"]).shards()]
    return int((~keys.isin(np.concatenate([np.empty(0, np.uint64), *known]))).sum())


def run(job: Job, request: Request) -> dict[str, int]:
    """Count the distinct clauses, and those that had to be encoded.

    One of several parts only puts its share of the vectors in the cache, and stores no artifact.
    """
    (own, parts), encoder = request.part, job.study.vector_encoder
    if parts == 1:
        done = job.artifact("encode")
        return {"sentences": clauses(job).sentences, "encoded": done.result(Encoded).encoded * done.fresh}
    texts = load_corpus(job).texts
    texts = texts[texts["key"] % parts == own]
    return {
        "sentences": len(texts),
        "encoded": encode_texts(job.store, encoder, texts).encoded if encoder else 0,
    }


def load_vectors(job: Job) -> Vectors | None:
    """A view with a row for each of the corpus's texts, if the study needs vectors."""
    encoded, encoder = job.artifact("encode"), job.study.vector_encoder
    if not encoder:
        return None
    space = encoded.result(Encoded).space
    return job.once(
        ("vectors", encoded.key), lambda: view_of(job.store, encoder, load_corpus(job).texts, space)
    )
