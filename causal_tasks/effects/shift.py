"""Whether an effect has moved. Nights share most reviews, so disjoint windows of dates are compared."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtr

from causal_tasks.effects.estimators import Predictions

MIN_STARS = 0.2
MIN_ARM = 30
LOOKS_A_YEAR = 365
FALSE_ALERTS_A_YEAR = 0.2


@dataclass(frozen=True)
class Shift:
    """The effect up to and including `cut`, and after it."""

    cut: np.datetime64
    before: float
    after: float
    p_value: float


def find_shift(
    fit: Predictions,
    dates: np.ndarray,
    cuts: Sequence[np.datetime64],
    start: np.datetime64 | None,
    aspects: int,
) -> Shift | None:
    """The clearest shift at any of `cuts`, among the units after `start`, if it is large and beyond noise.

    The level is shared between a year of nightly looks, the aspects and the cuts (Bonferroni).
    """
    watched = ~np.isnat(dates) if start is None else dates > start
    shifts = []
    for cut in cuts:
        windows = [effect_within(fit, watched & side) for side in (dates <= cut, dates > cut)]
        if windows[0] and windows[1]:
            (before, early), (after, late) = windows[0], windows[1]
            shifts.append(Shift(cut, before, after, _p_value(after - before, early, late, fit.cluster)))
    level = FALSE_ALERTS_A_YEAR / (LOOKS_A_YEAR * aspects * max(len(cuts), 1))
    clear = [each for each in shifts if each.p_value < level and abs(each.after - each.before) >= MIN_STARS]
    return min(clear, key=lambda each: each.p_value, default=None)


def effect_within(fit: Predictions, window: np.ndarray) -> tuple[float, np.ndarray] | None:
    """AIPW and its influence over one window, or None if an arm is thin.

    Weights are normalised within the window, so that a drift in all its ratings is no change of effect.
    """
    if min((window & (fit.treatment == arm)).sum() for arm in (0, 1)) < MIN_ARM:
        return None
    gap = fit.if_treated - fit.if_untreated
    estimate = float(gap[window].mean())
    influence = window * (gap - estimate) / window.sum()
    for arm, sign in ((1, 1), (0, -1)):
        weights = np.abs(fit.signed_weight) * (window & (fit.treatment == arm))
        weights /= weights.sum()
        mean = weights @ fit.residual
        estimate += sign * mean
        influence += sign * weights * (fit.residual - mean)
    return estimate, influence


def _p_value(gap: float, early: np.ndarray, late: np.ndarray, cluster: np.ndarray) -> float:
    """A tiny p-value is only right if its degrees of freedom count the clusters that carry the error."""
    squares = np.bincount(cluster, late - early) ** 2
    if not squares.any():
        return 1.0
    freedom = squares.sum() ** 2 / np.square(squares).sum()
    return float(2 * stdtr(max(3 * freedom - 1, 1), -abs(gap) / np.sqrt(squares.sum())))
