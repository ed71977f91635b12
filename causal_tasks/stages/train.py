"""Stage: fit and calibrate one aspect's model, ending at the table of out-of-fold predictions."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from causal_tasks.cohorts.cohort import Cohort
from causal_tasks.fitting.cohorts import fit_cohort
from causal_tasks.home.artifacts import Content, Output
from causal_tasks.models.data import FOLDS, Fold, Sample
from causal_tasks.models.description import (
    DESCRIPTION,
    MEANING,
    WEIGHTS,
    Description,
    anywhere,
    checkpoint_name,
)
from causal_tasks.models.fit import Fit
from causal_tasks.models.interface import Exported, Fitted, part_of
from causal_tasks.results.stages import Encoded
from causal_tasks.stages.cohort import load_cohort, load_sample
from causal_tasks.stages.job import Job
from causal_tasks.stages.label import load_texts
from causal_tasks.stages.tune import CHECKPOINT, load_fold, model_settings, stored_fold
from causal_tasks.study.models import MODELS
from causal_tasks.tracking.models import HELD_OUT

PREDICTIONS, TRAITS, FITTED_WEIGHTS = "predictions.parquet", "traits.parquet", "weights.safetensors"


def inputs(job: Job, aspect: str) -> list[Any]:
    return model_settings(job.study)


def compute(job: Job, aspect: str) -> Output:
    def stored(sample: Sample, alpha: float, fold: int) -> Fold:
        return load_fold(stored_fold(job, aspect, lambda: sample, alpha, fold), with_checkpoint=False)

    cohort = load_cohort(job, aspect)
    done = fit_cohort(job.study, cohort, load_texts(job), stored)
    files: dict[str, Content] = {
        PREDICTIONS: done.predictions,
        TRAITS: done.traits,
        FITTED_WEIGHTS: done.weights,
    }
    if cohort.members.empty:
        return Output(done.training, files)
    scoring, borrowed = _for_scoring(job, aspect, cohort, done)
    return Output(replace(done.training, borrowed=borrowed), files | scoring)


def fitted(job: Job, aspect: str, weights: dict[str, np.ndarray], alpha: float | None) -> Fitted:
    sample = partial(load_sample, job, aspect)
    encoder = (job.study.vector_encoder or "", job.artifact("encode").result(Encoded).revision)
    return Fitted(
        job.study,
        weights,
        sample,
        lambda fold: load_fold(stored_fold(job, aspect, sample, alpha or 0, fold)),
        encoder,
    )


def _for_scoring(
    job: Job, aspect: str, cohort: Cohort, done: Fit
) -> tuple[dict[str, Content], dict[str, str]]:
    """The files with which the model scores new text, and the keys of those that other artifacts hold."""
    study, alpha = job.study, done.training.alpha
    model, export = fitted(job, aspect, done.weights, alpha), part_of(study.model, "export")
    exported: Exported = export(model) if export else Exported(done.weights)
    borrowed = {MEANING: f"{job.artifact('label').files}/{MEANING}"} if study.vector_encoder else {}
    folds = np.unique(cohort.units["fold"]).tolist() if MODELS[study.model].by_fold else []
    for place, fold in enumerate(folds):
        borrowed[checkpoint_name(place)] = (
            f"{stored_fold(job, aspect, model.sample, alpha or 0, fold).files}/{CHECKPOINT}"
        )
    about = Description(
        model=study.model,
        design=study.design,
        aspects=job.aspects,
        index=job.index_of(aspect),
        encoder=(anywhere(model.encoder[0]), model.encoder[1]) if study.vector_encoder else None,
        base=exported.base,
        max_tokens=exported.max_tokens,
        folds=len(folds) or FOLDS,
    )
    files: dict[str, Content] = {
        DESCRIPTION: about.model_dump_json(indent=1).encode(),
        WEIGHTS: exported.weights,
    }
    return files | {HELD_OUT: _held_out(cohort.units, done)}, borrowed


def _held_out(units: pd.DataFrame, done: Fit) -> pd.DataFrame:
    """Each unit's error under the fold that left it out, from its text alone, as new text is scored."""
    raw = done.predictions[done.predictions["fit"] == "raw"]
    arms = raw[["outcome_if_untreated", "outcome_if_treated"]].to_numpy().T
    if "from_covariates" in done.weights:
        arms = arms - done.weights["from_covariates"][1:]
    error = np.where(units["treatment"] == 1, arms[1], arms[0]) - units["outcome"]
    return units[["key", "treatment", "outcome"]].assign(squared_error=error**2)
