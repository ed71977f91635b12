"""A stage for all of a job's aspects, on a thread for each core."""

import warnings
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from functools import partial
from importlib import import_module

import pyarrow as pa
from joblib import cpu_count
from threadpoolctl import threadpool_limits

from causal_tasks.home.artifacts import Artifact
from causal_tasks.stages.cohort import cohort
from causal_tasks.stages.estimate import estimate
from causal_tasks.stages.explain import encoder_of, explain
from causal_tasks.stages.forest import whom
from causal_tasks.stages.job import Job, Unfinished
from causal_tasks.stages.label import aspects_of, label
from causal_tasks.stages.refit import refit
from causal_tasks.stages.train import train

# Each may hold a block of a cohort, so this bounds memory.
MAX_THREADS = 4

Stage = Callable[[Job, str], Artifact]


def estimate_all(job: Job) -> list[Artifact]:
    names = [aspect.name for aspect in aspects_of(job)]
    if not (_finished(job, train) and _finished(job, refit)):
        label(job)
        _load(job, "stages.fitting", "stages.scorable", frozen="models.frozen")
        _side_by_side(job, [partial(cohort, job, name) for name in names])
        # The largest go first, so that the threads end together.
        names.sort(
            key=lambda name: -sum(cohort(job, name).summary[arm] for arm in ("n_treated", "n_control"))
        )
        # One refit leads, because the others would wait for the baselines that they share with it.
        first = [partial(refit, job, name) for name in names[:1]]
        _side_by_side(job, first + [partial(stage, job, name) for stage in (train, refit) for name in names])
    if not _finished(job, estimate):
        _in_turn(job, whom)
        import_module("causal_tasks.opinions.agreement")
        _side_by_side(job, [partial(estimate, job, name) for name in names])
    return _in_turn(job, estimate)


def explain_all(job: Job) -> list[Artifact]:
    if not _finished(job, explain):
        _in_turn(job, train)
        _load(job, "explain.linear", frozen="explain.frozen")
        if job.study.model == "frozen":
            encoder_of(job)
        _side_by_side(job, [partial(explain, job, aspect.name) for aspect in aspects_of(job)])
    return _in_turn(job, explain)


def _in_turn(job: Job, stage: Stage) -> list[Artifact]:
    return [stage(job, aspect.name) for aspect in aspects_of(job)]


def _finished(job: Job, stage: Stage) -> bool:
    """Also true of a job that computes nothing, whose stages say for themselves that they are not."""
    with suppress(Unfinished):
        _in_turn(replace(job, computes=False), stage)
        return True
    return not job.computes


def _load(job: Job, *modules: str, frozen: str) -> None:
    """Threads that import one library from two sides can each see it half made."""
    for module in (*modules, frozen) if job.study.model == "frozen" else modules:
        import_module(f"causal_tasks.{module}")


def _side_by_side(job: Job, tasks: Sequence[Callable[[], object]]) -> None:
    from sklearn.exceptions import ConvergenceWarning

    # Arrow holds on to what earlier stages freed, and these tasks do not draw on its pool.
    pa.default_memory_pool().release_unused()
    if job.study.model == "finetuned" or cpu_count() == 1:  # Tuning fills the machine by itself.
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
