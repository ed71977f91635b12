"""Stage: what is left of a job, in the parts that machines can share. It needs no torch."""

import math
from contextlib import suppress
from dataclasses import asdict, replace
from typing import Any

from causal_tasks.errors import Damaged
from causal_tasks.home.reports import pointer_of
from causal_tasks.models.data import FOLDS
from causal_tasks.results.stages import Plan
from causal_tasks.stages.encode import uncached
from causal_tasks.stages.job import Job, Request, Unfinished
from causal_tasks.stages.split import clauses
from causal_tasks.study.models import MODELS

SHARD_CLAUSES = 500_000


def run(job: Job, request: Request) -> dict[str, Any]:
    return asdict(plan(job))


def plan(job: Job) -> Plan:
    study, count = job.study, clauses(job).sentences
    aspects = [aspect.name for aspect in job.aspects]
    with suppress(Unfinished, Damaged):
        reported = replace(job, computes=False).artifact("report")
        if (pointer_of(job.store, study.name) or {}).get("folder") == reported.folder:
            return Plan(True, aspects, _parts(1), [])
    new = uncached(job) if study.vector_encoder and count > SHARD_CLAUSES else 0
    folds = _parts(FOLDS) if MODELS[study.model].by_fold else []
    shards = _parts(max(1, math.ceil(new / SHARD_CLAUSES)))
    return Plan(
        False, aspects, shards, [{"aspect": name, "part": part} for name in aspects for part in folds]
    )


def _parts(count: int) -> list[str]:
    return [f"{own + 1}/{count}" for own in range(count)]
