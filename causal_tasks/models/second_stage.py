"""The second stage: g and Q refitted on the first stage's predictions, the tone of X and the covariates.

Once text is reduced to a few numbers, flexible learners need little data, and they undo the shrinkage
that leaves a first stage under-adjusted. It is a relative of Gui and Veitch's (2023) estimator.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any

import numpy as np
from scipy.special import expit, logit
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor

from causal_tasks.models import covariates
from causal_tasks.models.calibration import log_loss
from causal_tasks.models.data import Sample, Scores
from causal_tasks.models.logistic import out_of_fold_logits
from causal_tasks.models.ridge import fold_grams, tuned_ridge

KNOTS = (0.2, 0.4, 0.6, 0.8)
# Penalties to try. Shrinking a covariate's main effect would leave bias, so those stay all but free. The
# summaries of the text largely repeat each other, so there a penalty averages their noise away.
MAIN, TEXT, BENDS, LEVELS, BY_ARM, BENDS_BY_ARM = range(6)
PENALTIES = (
    (1.0,),
    (10.0, 1.0, 100.0, 1000.0),
    (1000.0, 1.0, 30.0, 30_000.0),
    (3.0, 0.1, 100.0),
    (1.0, 30.0, 1000.0),
    (1000.0, 3.0, 30_000.0),
)
MAX_LOGIT = 15.0
# Beside the summaries of text, trees of at most 180 leaves gain little from more units than this.
MAX_TREE_UNITS = 12_000
_SHARES = np.linspace(0, 1, 11)
_BOOSTING = {"l2_regularization": 1.0, "min_samples_leaf": 40, "early_stopping": False, "random_state": 0}
# Stumps find a step, such as a trait that the text shows for certain. Trees find covariates' interactions.
_STUMPS: dict[str, Any] = {"max_leaf_nodes": 2, "learning_rate": 0.5, "max_iter": 12, **_BOOSTING}
_TREES: dict[str, Any] = {
    "max_leaf_nodes": 6,
    "learning_rate": 0.2,
    "max_iter": 30,
    "max_bins": 63,
    **_BOOSTING,
}


@dataclass(frozen=True)
class _Features:
    """Trees read `plain`. Linear learners read `smooth`, which adds splines. `block` groups its columns.

    `drawn` and `shift` are from `_drawn_for_trees`.
    """

    plain: np.ndarray
    smooth: np.ndarray
    block: np.ndarray
    drawn: np.ndarray
    shift: float


def fit_second_stage(sample: Sample, first: Sequence[Scores], summaries: np.ndarray) -> Scores:
    """Blend a smooth learner with boosted trees, in the share that predicts held-out units best."""
    treatment, outcome = sample.treatment, sample.outcome
    features = _features(sample, first, summaries)
    level, scale = outcome.mean(), outcome.std() or 1.0
    target = (outcome - level) / scale
    table = np.column_stack([features.smooth, np.ones(len(target)), target])
    grams = np.stack([fold_grams(table, np.where(treatment == arm, sample.fold, -1)) for arm in (0, 1)])
    del table
    untreated, treated = level + scale * _outcomes(features, grams, sample, target)
    return Scores(logit(_propensity(features, grams, sample)), untreated, treated)


def _blend(candidates: list[np.ndarray], loss: Callable[[np.ndarray], float]) -> np.ndarray:
    """Mix each candidate in turn into those before it."""
    return reduce(
        lambda old, new: min(((1 - share) * old + share * new for share in _SHARES), key=loss), candidates
    )


def _boosters(sample: Sample) -> list[dict[str, Any]]:
    return [_STUMPS, _TREES] if sample.covariates.shape[1] else [_STUMPS]


def _features(sample: Sample, first: Sequence[Scores], summaries: np.ndarray) -> _Features:
    columns = [
        part for each in first for part in (each.logit, each.outcome_if_treated, each.outcome_if_untreated)
    ]
    if sample.bags is not None:
        columns += [sample.bags.tones.to_numpy(), sample.bags.sizes > 0]
    given = covariates.numbers(sample.covariates)
    numbers = np.column_stack([given, *columns, summaries])
    # Rounding hides the last bits, in which two orders of the same sum differ.
    numbers = ((numbers - numbers.mean(0)) / np.maximum(numbers.std(0), 1e-12)).round(4)
    levels = covariates.levels(sample.covariates, covariates.MAX_DENSE_LEVELS).toarray()
    knots = [
        (place, knot)
        for place, (low, *inner, high) in enumerate(np.quantile(numbers, (0, *KNOTS, 1), axis=0).T)
        for knot in np.unique(inner)
        if low < knot < high
    ]
    bends = numbers[:, [place for place, _ in knots]] - [knot for _, knot in knots]
    smooth = np.hstack([np.empty((len(numbers), 1)), numbers, np.maximum(bends, 0, out=bends), levels])
    smooth[:, 1:] -= smooth[:, 1:].mean(0)
    # The constant is large so that its penalty does not matter.
    smooth[:, 0] = 100.0
    drawn, shift = _drawn_for_trees(sample)
    return _Features(
        drawn=drawn,
        shift=shift,
        plain=np.column_stack([numbers, levels, np.zeros(len(numbers))]),
        smooth=smooth,
        block=np.repeat(
            [MAIN, TEXT, BENDS, LEVELS],
            [1 + given.shape[1], numbers.shape[1] - given.shape[1], len(knots), levels.shape[1]],
        ),
    )


def _drawn_for_trees(sample: Sample) -> tuple[np.ndarray, float]:
    """The units that trees learn from, and the log-odds that undo thinning one arm more than the other.

    That is all of a small sample. In a large one the rarer arm is thinned last.
    """
    arm = sample.treatment.astype(int)
    sizes = np.bincount(arm, minlength=2)
    most = max(MAX_TREE_UNITS, len(arm) // 8) if sample.bags else len(arm)
    shares = np.minimum(np.maximum(most - sizes[::-1], most // 2) / sizes, 1)
    return np.random.default_rng(0).random(len(arm)) < shares[arm], float(np.log(shares[0] / shares[1]))


def _propensity(features: _Features, grams: np.ndarray, sample: Sample) -> np.ndarray:
    """`grams` are by arm and fold, of the smooth features, a one and the outcome."""
    treatment = sample.treatment
    # A linear probability model finds the penalties cheaply. They carry over through the arms' variance.
    linear = grams[1, :, :-1, :-1].copy()
    linear[:, :-1, :-1] += grams[0, :, :-2, :-2]
    _, penalty = tuned_ridge(linear, features.block, PENALTIES)
    scaled = features.smooth / np.sqrt(np.maximum(penalty * treatment.var(), 0.25))
    logits = np.zeros((1 + len(_boosters(sample)), len(treatment)))
    logits[0] = out_of_fold_logits(scaled, treatment, sample.fold)
    for learn, held in sample.splits():
        few = learn & features.drawn
        for own, settings in zip(logits[1:], _boosters(sample), strict=True):
            trees = HistGradientBoostingClassifier(**settings).fit(features.plain[few], treatment[few])
            own[held] = trees.decision_function(features.plain[held]) + features.shift
    chances = list(expit(np.clip(logits, -MAX_LOGIT, MAX_LOGIT)))
    return _blend(chances, lambda blend: log_loss(logit(blend), treatment))


def _outcomes(features: _Features, grams: np.ndarray, sample: Sample, target: np.ndarray) -> np.ndarray:
    """The predicted outcomes as (arm, units). The arms share one model, and their differences are shrunk."""
    treatment, width = sample.treatment, len(features.block)
    # The columns are each feature, then each feature times (treatment - 1/2), and then the target.
    used = np.r_[:width, :width, width + 1]
    signs = (np.repeat([1, half, 1], [width, width, 1]) for half in (-0.5, 0.5))
    crossed = (
        grams[:, :, used][..., used] * np.stack([np.outer(sign, sign) for sign in signs])[:, None]
    ).sum(0)
    block = np.concatenate([features.block, np.where(features.block <= TEXT, BY_ARM, BENDS_BY_ARM)])
    weights, _ = tuned_ridge(crossed, block, PENALTIES)
    common, gap = (np.choose(sample.fold, half @ features.smooth.T) for half in np.split(weights, 2, axis=1))

    candidates = [np.stack([common - gap / 2, common + gap / 2])]
    for settings in _boosters(sample):
        candidates.append(boosted := np.zeros((2, len(target))))
        for learn, held in sample.splits():
            few = learn & features.drawn
            if settings is _STUMPS:
                # A stump cannot model an interaction with the treatment, so each arm gets its own stumps.
                for arm in (0, 1):
                    own = few & (treatment == arm)
                    stumps = HistGradientBoostingRegressor(**settings).fit(features.plain[own], target[own])
                    boosted[arm, held] = stumps.predict(features.plain[held])
            else:
                trees = HistGradientBoostingRegressor(**settings)
                trees.fit(np.column_stack([features.plain[few], treatment[few]]), target[few])
                for arm in (0, 1):
                    boosted[arm, held] = trees.predict(
                        np.column_stack([features.plain[held], np.full(held.sum(), arm)])
                    )
    return _blend(
        candidates, lambda blend: float(np.mean((np.where(treatment == 1, *blend[::-1]) - target) ** 2))
    )
