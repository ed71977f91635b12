"""Fitting the `frozen` model."""

from causal_tasks.models.data import FirstStage, Sample
from causal_tasks.models.frozen.network import fit_frozen
from causal_tasks.study import Study


def fit(sample: Sample, study: Study, alpha: float) -> FirstStage:
    return fit_frozen(sample, alpha, study.seed)
