"""Fitting a cohort with the study's model: the path that stages, refits and `effect` share."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from causal_tasks.cohorts.blocks import blocks_of
from causal_tasks.cohorts.cohort import Cohort, Draft, finish
from causal_tasks.cohorts.evidence import sample_of
from causal_tasks.effects.summary import summarise
from causal_tasks.errors import NotEstimable
from causal_tasks.models.data import Sample
from causal_tasks.models.fit import Fit, Network, fit, joined
from causal_tasks.models.words.learner import with_levels_scored
from causal_tasks.results.effect import Effect
from causal_tasks.stages.job import Job
from causal_tasks.study import Study
from causal_tasks.text.vectors import Vectors


def fit_study(study: Study, sample: Sample, keep: tuple[Job, str] | None = None) -> Fit:
    """`keep` is a job and its cohort's key, under which a tuned model stores each fold."""
    network: Network | None = None
    if sample.bags and study.model == "frozen":
        from causal_tasks.models.frozen.network import fit_frozen

        network = partial(fit_frozen, seed=study.seed)
    elif sample.bags and study.model == "finetuned":
        from causal_tasks.stages.tune import tuned_first_stage

        network = partial(tuned_first_stage, study, keep=keep)
    return fit(sample, network, study.alpha)


def fit_cohort(
    study: Study,
    cohort: Cohort,
    texts: pd.DataFrame,
    tone: np.ndarray,
    vectors: Vectors | None,
    keep: tuple[Job, str] | None = None,
) -> Fit:
    """A block at a time. The first chooses alpha for the rest."""
    masks, fits = blocks_of(cohort, study.model), list[Fit]()
    vectors = vectors if study.model != "words" else None
    if len(masks) > 1:
        cohort = replace(cohort, covariates=with_levels_scored(Sample(cohort.units, cohort.covariates)))
    for mask in masks:
        own = study.model_copy(update={"alpha": fits[0].summary["alpha"]}) if fits else study
        fits.append(fit_study(own, sample_of(cohort.among(mask), texts, tone, vectors), keep))
    return joined(fits, masks)


def effect_of(
    blank: Effect,
    draft: Draft,
    study: Study,
    texts: pd.DataFrame,
    tone: np.ndarray,
    vectors: Vectors | None,
    further: Callable[[Effect, Cohort, Fit], Effect] | None = None,
) -> Effect:
    """From a draft to its effect, with nothing stored. `further` adds to one that could be estimated."""
    try:
        cohort = finish(draft, study.seed)
    except NotEstimable as reason:
        return replace(blank, reason=str(reason))
    fitted = fit_cohort(study, cohort, texts, tone, vectors)
    noted = replace(blank, notes=cohort.notes)
    effect = summarise(
        noted, fitted.predictions, fitted.traits, cohort.segments, fitted.summary, study.headline
    )
    return further(effect, cohort, fitted) if further and effect.status == "ok" else effect
