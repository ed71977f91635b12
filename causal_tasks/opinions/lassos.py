"""Double selection (Belloni et al. 2014) and the outcome-adaptive lasso (Shortreed and Ertefaie 2017)."""

from dataclasses import replace
from threading import Lock

import numpy as np
from scipy.special import ndtri
from sklearn.linear_model import LogisticRegression, Ridge, lars_path_gram

from causal_tasks.effects import estimators
from causal_tasks.effects.estimators import Predictions
from causal_tasks.models.data import Sample
from causal_tasks.opinions.features import Features
from causal_tasks.results.effect import Estimate

PENALTY_MARGIN = 1.1
# The outcome-adaptive method has no treatment lasso to catch weak confounders, so its penalty is lighter.
LONE_MARGIN = 0.6
LOADING_ROUNDS = 3
MAX_STEPS = 200
# liblinear has one random generator for the whole process, so fits on two threads would disturb each other.
_LIBLINEAR = Lock()
# The propensity's penalties that are tried, as powers of the number of units.
PENALTY_POWERS = (0.49, 0.25, -0.25)


def double_selection(features: Features, fit: Predictions) -> tuple[Estimate, list[str]]:
    """Regress the outcome on the treatment and on whatever predicts either.

    Of `fit`, only the data is read: clusters, treatment and outcome.
    """
    strength = np.maximum(*(_select(features, target) for target in (fit.outcome, fit.treatment)))
    chosen = np.flatnonzero(strength)
    residuals = _residuals(features.columns(chosen), np.column_stack([fit.treatment, fit.outcome]))
    treatment, outcome = residuals.T
    effect = treatment @ outcome / (treatment @ treatment)
    freedom = len(outcome) / max(len(outcome) - len(chosen) - 2, 1)
    influence = treatment * (outcome - effect * treatment) / (treatment @ treatment) * np.sqrt(freedom)
    return estimators.interval(effect, influence, fit.cluster), _named(features, strength)


def outcome_adaptive(features: Features, sample: Sample, fit: Predictions) -> tuple[Estimate, list[str]]:
    """AIPW, with a propensity whose lasso penalises each feature by the inverse of its outcome coefficient.

    The penalty is the one that best balances the features, weighted by those coefficients.
    """
    strength = _select(features, fit.outcome, given=fit.treatment)
    chosen, count = np.flatnonzero(strength), len(fit.outcome)
    # The column of zeros gives the learners something to fit when nothing was selected.
    columns = np.column_stack([features.columns(chosen), np.zeros(count)])
    scaled = columns * np.append(strength[chosen], 0)
    tried = []
    for power in PENALTY_POWERS:
        model = LogisticRegression(
            C=count**-power, l1_ratio=1, solver="liblinear", intercept_scaling=10, tol=1e-3, random_state=0
        )
        with _LIBLINEAR:
            chance = model.fit(scaled, fit.treatment).predict_proba(scaled)[:, 1]
        bounded = np.clip(chance, *estimators.propensity_bounds(fit.treatment.mean()))
        own = replace(fit, propensity=bounded, unbounded=chance)
        weight = own.signed_weight
        share = weight / np.where(weight > 0, weight[weight > 0].sum(), -weight[weight < 0].sum())
        tried.append((np.abs(share @ scaled).sum(), own, model.coef_[0, :-1]))
    _, own, coefficients = min(tried, key=lambda each: each[0])
    strength[chosen[coefficients == 0]] = 0

    expected = np.zeros((2, count))
    for learn, predict in sample.splits():
        for arm in (0, 1):
            rows = learn & (fit.treatment == arm)
            expected[arm, predict] = Ridge(10).fit(columns[rows], fit.outcome[rows]).predict(columns[predict])
    found = estimators.aipw(replace(own, if_untreated=expected[0], if_treated=expected[1]))
    return found, _named(features, strength)


def _select(features: Features, target: np.ndarray, given: np.ndarray | None = None) -> np.ndarray:
    """The size of each feature's lasso coefficient, in standard deviations, with `given` unpenalised.

    The penalty is the plug-in one of Belloni et al. (2012), which allows for unequal variances.
    """
    count, covariance = len(target), features.covariance
    spread, held = np.sqrt(np.diag(covariance)), np.empty((count, 0))
    if given is not None:
        shared, held = features.covariance_with(given) / given.std(), given[:, None]
        covariance = covariance - np.outer(shared, shared)
    target = residual = _residuals(held, target / target.std())
    with_target = features.covariance_with(target)
    margin = PENALTY_MARGIN if given is None else LONE_MARGIN
    penalty = margin * ndtri(1 - 0.05 / np.log(count) / len(with_target)) / np.sqrt(count)
    for _ in range(LOADING_ROUNDS):
        # Without the floor, a feature whose units are fitted exactly would have no penalty at all.
        loadings = np.maximum(features.loadings(residual), spread * max(residual.std() / 2, 1e-3))
        weights = lars_path_gram(
            count * with_target / loadings,
            count * covariance / np.outer(loadings, loadings),
            n_samples=count,
            alpha_min=penalty,
            method="lasso",
            max_iter=min(MAX_STEPS, count // 4),
            return_path=False,
        )[2]
        residual = _residuals(np.hstack([held, features.columns(np.flatnonzero(weights))]), target)
    return np.abs(weights) / loadings * spread


def _residuals(columns: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """What least squares with an intercept leaves. Columns may be collinear."""
    columns, targets = columns - columns.mean(0), targets - targets.mean(0)
    return targets - columns @ np.linalg.lstsq(columns.T @ columns, columns.T @ targets, rcond=1e-10)[0]


def _named(features: Features, strength: np.ndarray) -> list[str]:
    return [features.names[each] for each in np.argsort(-strength, kind="stable") if strength[each]]
