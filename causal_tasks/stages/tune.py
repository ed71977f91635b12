"""Stage: tune a model that goes by fold. Each fold is stored as it ends, so a broken run loses only one."""

from collections.abc import Callable
from contextlib import suppress
from itertools import product
from typing import Any

import numpy as np

from causal_tasks.errors import NotEstimable
from causal_tasks.home.artifacts import Artifact, Output
from causal_tasks.home.cache import model_stamp
from causal_tasks.models.alpha import first_alphas
from causal_tasks.models.data import Fold, Sample
from causal_tasks.models.interface import part_of, reference
from causal_tasks.stages.code import code_of
from causal_tasks.stages.cohort import load_sample
from causal_tasks.stages.job import Job, Request
from causal_tasks.study import Study
from causal_tasks.study.models import MODELS
from causal_tasks.study.section import Section

CHECKPOINT = "checkpoint.safetensors"
OUTPUTS = "outputs.safetensors"


def run(job: Job, request: Request) -> dict[str, list[int]]:
    """One part of an aspect's folds, for each alpha that is sure to be tried. `train` does what is left."""
    aspect, (own, parts), folds = str(request.aspect), request.part, []
    with suppress(NotEstimable):
        if MODELS[job.study.model].by_fold and (sample := load_sample(job, aspect)).bags:
            folds = [fold for fold in np.unique(sample.fold).tolist() if fold % parts == own]
            for alpha, fold in product(first_alphas(job.study.alpha), folds):
                stored_fold(job, aspect, lambda: sample, alpha, fold)
    return {"folds": folds}


def stored_fold(job: Job, aspect: str, sample: Callable[[], Sample], alpha: float, fold: int) -> Artifact:
    """One fold's checkpoint and predictions. Its key ignores the hardware, so any machine can make it."""
    study, revision_of = job.study, part_of(job.study.model, "revision")
    revision = revision_of(study) if revision_of else None

    def compute() -> Output:
        tune = part_of(study.model, "tune")
        assert tune is not None
        tuned = tune(sample(), study, alpha, fold)
        return Output(
            {"fold": fold, "revision": revision, "curves": tuned.curves},
            {OUTPUTS: {"outputs": tuned.outputs}, CHECKPOINT: tuned.checkpoint},
        )

    code = code_of("causal_tasks.stages.cohort:load_sample", reference(study.model, "tune"))
    inputs = [job.artifact("cohort", aspect).key, study.model, model_settings(study), float(alpha), fold]
    return job.stored("fold", [*inputs, revision, job.versions(code)], compute)


def load_fold(stored: Artifact, with_checkpoint: bool = True) -> Fold:
    checkpoint = stored.arrays(CHECKPOINT) if with_checkpoint else {}
    return Fold(stored.arrays(OUTPUTS)["outputs"], stored.summary["curves"], checkpoint)


def model_settings(study: Study) -> list[Any]:
    """The model's own settings, for a key. One that names a local folder adds its files' checksums."""
    sections = [getattr(study, name) for name in MODELS[study.model].settings]
    values = [
        value for each in sections for value in (dict(each).values() if isinstance(each, Section) else [each])
    ]
    return [model_stamp(value) if isinstance(value, str) else value for value in values]
