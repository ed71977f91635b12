"""The effect within each value of a column."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import stdtr, stdtrit

from causal_tasks.effects.estimators import Predictions, aipw_scores, average, interval
from causal_tasks.results.effect import Segment

MIN_SEGMENT_ARM = 10
MAX_SEGMENT_VALUES = 30
MAX_NUMERIC_LEVELS = 10
OTHER = "(other)"


def segment_values(column: pd.Series) -> pd.Series:
    """Labels for a column: a number with many values becomes quartiles, and rare values become one."""
    if pd.api.types.is_numeric_dtype(column):
        column = column.astype(float).replace([np.inf, -np.inf], np.nan)
        if column.nunique() > MAX_NUMERIC_LEVELS:
            groups = column.groupby(pd.qcut(column, 4, labels=False, duplicates="drop"))
            text = (
                groups.transform("min").map("{:.6g}".format)
                + " to "
                + groups.transform("max").map("{:.6g}".format)
            )
        else:
            text = column.map("{:.15g}".format)
        column = text.where(column.notna())
    labels = column.astype("str").fillna("(missing)")
    common = labels.value_counts().sort_index().nlargest(MAX_SEGMENT_VALUES).index
    return labels.where(labels.isin(common), OTHER)


def segment_effects(fit: Predictions, segments: pd.DataFrame) -> list[Segment]:
    """Simultaneous intervals and p-values are Bonferroni's, over the segments of every column."""
    scores, found, tests = aipw_scores(fit), [], 0
    for name, column in segments.items():
        codes, values = pd.factorize(segment_values(column), sort=True)
        own = [_segment(fit, scores, codes == code, str(name), value) for code, value in enumerate(values)]
        tested = sum(p_value is not None for *_, p_value in own)
        # The two values of a column are one comparison.
        tests += min(tested, 1) if len(values) == 2 else tested
        found += own
    intervals = sum(segment.estimate is not None for segment, *_ in found)
    adjusted = []
    for segment, freedom, p_value in found:
        if segment.estimate is not None and segment.std_error is not None:
            margin = float(stdtrit(freedom, 1 - 0.025 / intervals)) * segment.std_error
            segment = replace(
                segment,
                simultaneous_low=segment.estimate - margin,
                simultaneous_high=segment.estimate + margin,
                p_adjusted=None if p_value is None else min(1.0, p_value * tests),
            )
        adjusted.append(segment)
    return adjusted


def too_thin(fit: Predictions, own: np.ndarray) -> str | None:
    """Why the units in the mask `own` cannot have an effect of their own, if they cannot."""
    thinner = min(np.count_nonzero(np.bincount(fit.cluster[own & (fit.treatment == arm)])) for arm in (0, 1))
    if thinner < MIN_SEGMENT_ARM:
        return f"only {thinner} independent units in one arm, and {MIN_SEGMENT_ARM} are needed"
    return None


def _segment(
    fit: Predictions, scores: np.ndarray, own: np.ndarray, column: str, value: str
) -> tuple[Segment, float, float | None]:
    """A segment, its degrees of freedom, and the unadjusted p-value of its gap from the average effect."""
    units = int(own.sum())
    if reason := too_thin(fit, own):
        return Segment(column, value, units, reason=reason), 0, None
    found, freedom = average(scores[own], fit.cluster[own]), _freedom(fit, own)
    segment = Segment(
        column, value, units, found.estimate, found.ci_low, found.ci_high, std_error=found.std_error
    )
    if value == OTHER or too_thin(fit, ~own):
        return segment, freedom, None
    # A segment differs from the average exactly when it differs from the rest.
    rest = scores[~own].mean()
    influence = np.where(own, (scores - found.estimate) / units, (rest - scores) / (len(own) - units))
    gap = interval(found.estimate - rest, influence, fit.cluster)
    if not gap.std_error:
        return segment, freedom, None
    tail = stdtr(min(freedom, _freedom(fit, ~own)), -abs(gap.estimate) / gap.std_error)
    return segment, freedom, float(2 * tail)


def _freedom(fit: Predictions, own: np.ndarray) -> float:
    """The degrees of freedom come from the thinner arm, since its few large scores decide the tails."""
    sizes = [np.bincount(fit.cluster[own & part]) for part in (fit.treatment == 0, fit.treatment == 1, own)]
    return max(min(float(each.sum() ** 2 / np.square(each).sum()) for each in sizes) - 1, 1)
