"""Fitting a cohort with the study's model."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from causal_tasks.cohorts.blocks import blocks_of
from causal_tasks.cohorts.cohort import Cohort, Draft, finish
from causal_tasks.cohorts.samples import sample_of
from causal_tasks.effects.summary import assembled, figures_of
from causal_tasks.models.data import Sample
from causal_tasks.models.fit import Fit, fit, joined
from causal_tasks.models.folds import Tuner, first_stage_by_folds
from causal_tasks.models.interface import part_of
from causal_tasks.models.words.learner import with_levels_scored
from causal_tasks.results.effect import Counts, Effect, Figures
from causal_tasks.study import Study
from causal_tasks.study.models import MODELS
from causal_tasks.text.vectors import Vectors


@dataclass(frozen=True)
class Texts:
    """A corpus's distinct clauses, with their tones and any vectors."""

    texts: pd.DataFrame
    tone: np.ndarray
    vectors: Vectors | None = None

    def sample(self, cohort: Cohort, model: str) -> Sample:
        return sample_of(cohort, self.texts, self.tone, self.vectors if MODELS[model].reads_vectors else None)


def fit_study(study: Study, sample: Sample, stored: Tuner | None = None) -> Fit:
    """`stored` gives a fold of a model that goes by fold, in place of tuning it here."""
    if not sample.bags:
        return fit(sample, None)
    if tune := part_of(study.model, "tune"):
        tuned = stored or (lambda own, alpha, fold: tune(own, study, alpha, fold))
        return fit(sample, partial(first_stage_by_folds, tuned), study.alpha)
    network = part_of(study.model, "fit")
    return fit(sample, (lambda own, alpha: network(own, study, alpha)) if network else None, study.alpha)


def fit_cohort(study: Study, cohort: Cohort, texts: Texts, stored: Tuner | None = None) -> Fit:
    """A large cohort is fitted a block at a time, and the first block chooses alpha for the rest."""
    masks, fits = blocks_of(cohort, study.model), list[Fit]()
    if len(masks) > 1:
        cohort = replace(cohort, covariates=with_levels_scored(Sample(cohort.units, cohort.covariates)))
    for mask in masks:
        own = study.model_copy(update={"alpha": fits[0].training.alpha}) if fits else study
        fits.append(fit_study(own, texts.sample(cohort.among(mask), study.model), stored))
    return joined(fits, masks)


def effect_of(counts: Counts, draft: Draft, study: Study, texts: Texts) -> Effect:
    """The effect's own figures, with no checks."""

    def figures() -> Iterator[Figures]:
        cohort = finish(draft, study.seed)
        fitted = fit_cohort(study, cohort, texts)
        yield figures_of(counts, fitted.predictions, cohort.segments, fitted.training, study.headline)

    return assembled(counts, figures)
