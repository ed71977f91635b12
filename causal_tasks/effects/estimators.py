"""Estimators over one fit's rows of the prediction table.

Each is an average of per-unit scores, with one variance: unclustered data is one cluster a row.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from scipy.special import stdtr, stdtrit

from causal_tasks.results.effect import Estimate

MAX_RELATIVE_WEIGHT = 25.0


@dataclass(frozen=True)
class Predictions:
    """One fit, as arrays. `propensity` is bounded by `propensity_bounds`; `unbounded` is as predicted."""

    cluster: np.ndarray
    treatment: np.ndarray
    outcome: np.ndarray
    propensity: np.ndarray
    unbounded: np.ndarray
    if_treated: np.ndarray
    if_untreated: np.ndarray

    @classmethod
    def of(cls, table: pd.DataFrame, fit: str = "second_stage") -> Self:
        rows = table[table["fit"] == fit]
        treatment, outcome, propensity, if_treated, if_untreated = (
            rows[name].to_numpy(np.float64)
            for name in ("treatment", "outcome", "propensity", "outcome_if_treated", "outcome_if_untreated")
        )
        bounded = np.clip(propensity, *propensity_bounds(treatment.mean()))
        cluster = pd.factorize(rows["cluster"])[0]
        return cls(cluster, treatment, outcome, bounded, propensity, if_treated, if_untreated)

    @property
    def residual(self) -> np.ndarray:
        return self.outcome - np.where(self.treatment == 1, self.if_treated, self.if_untreated)

    @property
    def signed_weight(self) -> np.ndarray:
        """T/g - (1-T)/(1-g)."""
        return self.treatment / self.propensity - (1 - self.treatment) / (1 - self.propensity)


def propensity_bounds(share_treated: float) -> tuple[float, float]:
    """No unit may weigh more than 25 times what it would under random assignment."""
    return share_treated / MAX_RELATIVE_WEIGHT, 1 - (1 - share_treated) / MAX_RELATIVE_WEIGHT


def interval(estimate: float, influence: np.ndarray, cluster: np.ndarray) -> Estimate:
    """A 95% interval from each unit's share of the estimate's error.

    Student's t takes its degrees of freedom from the effective number of clusters, which is below their
    count when a few are large.
    """
    error = float(np.sqrt(np.square(np.bincount(cluster, influence)).sum()))
    sizes = np.bincount(cluster, influence != 0)
    freedom = max(sizes.sum() ** 2 / max(np.square(sizes).sum(), 1) - 1, 1)
    margin = float(stdtrit(freedom, 0.975)) * error
    p_value = float(2 * stdtr(freedom, -abs(estimate) / error)) if error else float(estimate == 0)
    return Estimate(float(estimate), error, float(estimate - margin), float(estimate + margin), p_value)


def average(scores: np.ndarray, cluster: np.ndarray, weights: np.ndarray | None = None) -> Estimate:
    """sum(scores) / sum(weights), where weights default to one a unit."""
    weights = np.ones(len(scores)) if weights is None else weights
    estimate = scores.sum() / weights.sum()
    return interval(estimate, (scores - estimate * weights) / weights.sum(), cluster)


def _difference(fit: Predictions, weights: np.ndarray) -> Estimate:
    """The gap between the arms' weighted mean outcomes."""
    gap, influence = 0.0, np.zeros(len(weights))
    for arm, sign in ((1, 1), (0, -1)):
        share = weights * (fit.treatment == arm) / weights[fit.treatment == arm].sum()
        mean = share @ fit.outcome
        gap += sign * mean
        influence += sign * share * (fit.outcome - mean)
    return interval(gap, influence, fit.cluster)


def naive(fit: Predictions) -> Estimate:
    return _difference(fit, np.ones(len(fit.outcome)))


def q_only(fit: Predictions) -> Estimate:
    """mean(Q1 - Q0). The spread of predicted effects is no standard error, so none is given."""
    return Estimate(float(np.mean(fit.if_treated - fit.if_untreated)))


def ipw(fit: Predictions) -> Estimate:
    """Weights are normalised in each arm, so that adding a constant to the ratings changes nothing."""
    return _difference(fit, np.abs(fit.signed_weight))


def aipw_scores(fit: Predictions) -> np.ndarray:
    """Q1 - Q0 + T(Y - Q1)/g - (1 - T)(Y - Q0)/(1 - g)."""
    return fit.if_treated - fit.if_untreated + fit.signed_weight * fit.residual


def aipw(fit: Predictions) -> Estimate:
    return average(aipw_scores(fit), fit.cluster)


def att(fit: Predictions) -> Estimate:
    """The doubly robust effect on the treated."""
    scores = fit.propensity * fit.signed_weight * (fit.outcome - fit.if_untreated)
    return average(scores, fit.cluster, fit.treatment)


def atc(fit: Predictions) -> Estimate:
    """The doubly robust effect on the controls."""
    scores = (1 - fit.propensity) * fit.signed_weight * (fit.outcome - fit.if_treated)
    return average(scores, fit.cluster, 1 - fit.treatment)


def overlap_weighted(fit: Predictions) -> Estimate:
    """The effect weighted by g(1 - g), which favours the units that could have gone either way."""
    surprise = fit.treatment - fit.propensity
    expected = fit.propensity * fit.if_treated + (1 - fit.propensity) * fit.if_untreated
    return average(surprise * (fit.outcome - expected), fit.cluster, surprise**2)
