"""The second stage: g and Q refitted on the first stage's predictions, the tone of X and the covariates.

Once text is reduced to a few numbers, flexible learners need little data, and they undo the shrinkage
that leaves a first stage under-adjusted. It is a relative of Gui and Veitch's (2023) estimator.
"""

from collections.abc import Callable, Sequence

import numpy as np
from scipy.special import expit, logit
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.linear_model import LogisticRegression, Ridge

from causal_tasks.models import covariates
from causal_tasks.models.calibration import log_loss
from causal_tasks.models.data import Bags, Sample, Scores

KNOTS = (0.2, 0.4, 0.6, 0.8)
_SHARES = np.linspace(0, 1, 11)


def fit_second_stage(sample: Sample, first: Sequence[Scores], seed: int) -> Scores:
    """Blend a smooth learner with boosted trees, in the share that predicts held-out units best."""
    treatment, outcome = sample.treatment, sample.outcome
    # Signs and orders follow the arms' mean outcomes, so that swapping the arms mirrors the fit.
    upright = outcome[treatment == 1].mean() >= outcome[treatment == 0].mean()
    if not upright:
        treatment, first = 1 - treatment, [_mirrored(scores) for scores in first]
    plain, smooth = _features(sample, first)
    level, scale = outcome.mean(), outcome.std() or 1.0
    target = (outcome - level) / scale

    chance, outcomes = np.zeros((2, len(target))), np.zeros((2, 2, len(target)))
    for learn, held in sample.splits():
        chance[:, held] = _propensities(plain, smooth, treatment, learn, held, seed)
        outcomes[:, :, held] = _outcomes(plain, smooth, treatment, target, learn, held, seed)
    propensity = _blend(chance, lambda blend: log_loss(logit(blend), treatment))
    untreated, treated = level + scale * _blend(
        outcomes, lambda blend: float(np.mean((np.where(treatment == 1, blend[1], blend[0]) - target) ** 2))
    )
    scores = Scores(logit(propensity), treated, untreated)
    return scores if upright else _mirrored(scores)


def _mirrored(scores: Scores) -> Scores:
    return Scores(-scores.logit, scores.outcome_if_untreated, scores.outcome_if_treated)


def _blend(pair: np.ndarray, loss: Callable[[np.ndarray], float]) -> np.ndarray:
    return min(((1 - share) * pair[0] + share * pair[1] for share in _SHARES), key=loss)


def _features(sample: Sample, first: Sequence[Scores]) -> tuple[np.ndarray, np.ndarray]:
    """The features as they are, for trees, and standardised with bends, for linear learners."""
    columns = [
        part for each in first for part in (each.logit, each.outcome_if_treated, each.outcome_if_untreated)
    ]
    if sample.bags is not None:
        columns += _tone(sample.bags)
    numbers = np.column_stack([*columns, covariates.numbers(sample.covariates), np.zeros(len(sample.units))])
    # Rounding hides the last bits, in which two orders of the same sum differ.
    numbers = ((numbers - numbers.mean(0)) / np.maximum(numbers.std(0), 1e-12)).round(4)
    indicators = covariates.levels(sample.covariates, covariates.MAX_DENSE_LEVELS).toarray()
    bends = [
        np.maximum(column - knot, 0) * 0.5
        for column in numbers.T
        for knot in np.unique(np.quantile(column, KNOTS))
        if column.min() < knot < column.max()
    ]
    smooth = np.column_stack([numbers, *bends, indicators])
    return np.column_stack([numbers, indicators]), smooth - smooth.mean(0)


def _tone(bags: Bags) -> list[np.ndarray]:
    """The mean, lowest and highest sentiment in each bag; zero for an empty one."""
    filled = bags.sizes > 0
    tones, starts = bags.tone[bags.rows], bags.offsets[:-1][filled]
    summary = np.zeros((3, len(filled)))
    if filled.any():
        summary[:, filled] = [way.reduceat(tones, starts) for way in (np.add, np.minimum, np.maximum)]
        summary[0] /= np.maximum(bags.sizes, 1)
    return [*summary, filled.astype(float)]


def _trees(seed: int) -> dict[str, object]:
    return {
        "max_iter": 40,
        "learning_rate": 0.15,
        "max_leaf_nodes": 6,
        "min_samples_leaf": 25,
        "l2_regularization": 5.0,
        "max_bins": 63,
        "early_stopping": False,
        "random_state": seed,
    }


def _propensities(
    plain: np.ndarray,
    smooth: np.ndarray,
    treatment: np.ndarray,
    learn: np.ndarray,
    held: np.ndarray,
    seed: int,
) -> np.ndarray:
    linear = LogisticRegression(C=0.1, solver="newton-cholesky").fit(smooth[learn], treatment[learn])
    trees = HistGradientBoostingClassifier(**_trees(seed)).fit(plain[learn], treatment[learn])
    return expit(
        np.clip([linear.decision_function(smooth[held]), trees.decision_function(plain[held])], -15, 15)
    )


def _outcomes(
    plain: np.ndarray,
    smooth: np.ndarray,
    treatment: np.ndarray,
    target: np.ndarray,
    learn: np.ndarray,
    held: np.ndarray,
    seed: int,
) -> np.ndarray:
    """(learner, arm, held units). The arms share one surface, and depart from it only on evidence."""

    def crossed(rows: np.ndarray, arm: np.ndarray | float) -> np.ndarray:
        side = np.broadcast_to(np.asarray(arm) - 0.5, rows.sum())[:, None]
        # The arm's own column is large so that the penalty leaves the effect itself unshrunk.
        return np.hstack([smooth[rows], 0.6 * side * smooth[rows], 100 * side])

    def beside(rows: np.ndarray, arm: np.ndarray | float) -> np.ndarray:
        return np.column_stack([plain[rows], np.broadcast_to(arm, rows.sum())])

    linear = Ridge(10.0).fit(crossed(learn, treatment[learn]), target[learn])
    trees = HistGradientBoostingRegressor(**_trees(seed)).fit(beside(learn, treatment[learn]), target[learn])
    return np.array(
        [
            [learner.predict(shape(held, arm)) for arm in (0.0, 1.0)]
            for learner, shape in ((linear, crossed), (trees, beside))
        ]
    )
