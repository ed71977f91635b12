"""Stage: what is left of a job, in the parts that machines can share. It needs no torch."""

import math
from contextlib import suppress
from dataclasses import dataclass

from causal_tasks.errors import Damaged
from causal_tasks.home.cache import cached_keys
from causal_tasks.models.data import FOLDS
from causal_tasks.stages.job import Job, Unfinished
from causal_tasks.stages.label import aspects_of
from causal_tasks.stages.publish import pointer_of
from causal_tasks.stages.report import report
from causal_tasks.stages.split import load_corpus, split

SHARD_CLAUSES = 500_000


@dataclass(frozen=True)
class Plan:
    """`done` means that this snapshot is already published with these settings and this code."""

    done: bool
    aspects: list[str]
    shards: list[str]
    folds: list[dict[str, str]]


def plan(job: Job) -> Plan:
    study, clauses = job.study, split(job)
    aspects = [aspect.name for aspect in aspects_of(job)]
    with suppress(Unfinished, Damaged):
        finished = report(Job(study, job.store, job.snapshot, computes=False))
        if (pointer_of(job.store, study) or {}).get("folder") == finished.folder:
            return Plan(True, aspects, _parts(1), [])
    new = 0
    if study.needs_vectors and clauses.summary["sentences"] > SHARD_CLAUSES:
        new = (~load_corpus(job).texts["key"].isin(cached_keys(job.store, "vectors-"))).sum()
    folds = _parts(FOLDS) if study.model == "finetuned" else []
    shards = _parts(max(1, math.ceil(new / SHARD_CLAUSES)))
    return Plan(
        False, aspects, shards, [{"aspect": name, "part": part} for name in aspects for part in folds]
    )


def _parts(count: int) -> list[str]:
    return [f"{own + 1}/{count}" for own in range(count)]
