"""Bringing stages up to date, with a job's aspects side by side on a thread for each core."""

import logging
import warnings
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from functools import partial

import pyarrow as pa
from joblib import cpu_count
from sklearn.exceptions import ConvergenceWarning
from threadpoolctl import threadpool_limits

from causal_tasks.models.interface import part_of
from causal_tasks.results.stages import Labels
from causal_tasks.stages.graph import Stage, leading_to
from causal_tasks.stages.job import Job, Unfinished
from causal_tasks.study.models import MODELS

# Each thread may hold a block of a cohort, so this bounds memory.
MAX_THREADS = 4

log = logging.getLogger(__name__)


def bring_up(job: Job, stages: Iterable[Stage]) -> None:
    """Compute whatever these stages have not stored. They are in the order of the graph."""
    waiting: list[Stage] = []
    for stage in (each for each in stages if each.stored):
        if waiting and not _can_join(stage, waiting):
            _side_by_side(job, waiting)
            waiting = []
        if is_finished(job, stage):
            continue
        log.info("%s", stage.does)
        if stage.by_aspect:
            waiting.append(stage)
        else:
            job.artifact(stage.name)
    _side_by_side(job, waiting)


def is_finished(job: Job, stage: Stage) -> bool:
    looking = replace(job, computes=False)
    with suppress(Unfinished):
        for aspect in job.runs_of(stage):
            looking.artifact(stage.name, aspect)
        return True
    return False


def _can_join(stage: Stage, others: list[Stage]) -> bool:
    """Stages that do not need one another share the threads, so that none stands idle between them."""
    alike = all(each.torch == stage.torch and not (each.alone or stage.alone) for each in others)
    return stage.by_aspect and alike and not {*others} & {*leading_to(stage.name)}


def _side_by_side(job: Job, stages: list[Stage]) -> None:
    if not stages:
        return
    # The most mentioned aspects go first, so that the threads end together.
    labels = job.artifact("label").result(Labels)
    names = [name for _, name in sorted(zip(labels.mentions, labels.aspects, strict=True), reverse=True)]
    # Threads that import one library at the same time can each see it half made.
    for model in (job.study.model, job.study.refit_model):
        for part in (part for stage in stages for part in stage.model_parts):
            part_of(model, part)
    # Arrow holds on to what earlier stages freed, and these tasks do not draw on its pool.
    pa.default_memory_pool().release_unused()
    tasks = [partial(job.artifact, stage.name, name) for stage in stages for name in names]
    if stages[0].alone or (stages[0].torch and MODELS[job.study.model].by_fold) or cpu_count() == 1:
        for task in tasks:
            task()
        return
    # The tasks change these two settings of the whole process. Made here first, no task undoes another's.
    with (
        threadpool_limits(1, "blas"),
        warnings.catch_warnings(action="ignore", category=ConvergenceWarning),
        ThreadPoolExecutor(min(cpu_count(), MAX_THREADS)) as pool,
    ):
        list(pool.map(lambda task: task(), tasks))
