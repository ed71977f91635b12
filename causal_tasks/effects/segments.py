"""The effect within each value of a column."""

import numpy as np
import pandas as pd

from causal_tasks.effects.estimators import Predictions, aipw_scores, average
from causal_tasks.effects.results import Segment

MIN_SEGMENT_ARM = 10
MAX_SEGMENT_VALUES = 30
MAX_NUMERIC_LEVELS = 10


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
    return labels.where(labels.isin(common), "(other)")


def segment_effects(fit: Predictions, segments: pd.DataFrame) -> list[Segment]:
    scores, found = aipw_scores(fit), []
    for name, column in segments.items():
        labels = segment_values(column).to_numpy()
        for value in sorted(set(labels)):
            own = labels == value
            thinner = min(len(set(fit.cluster[own & (fit.treatment == arm)])) for arm in (0, 1))
            if thinner < MIN_SEGMENT_ARM:
                reason = f"only {thinner} independent units in one arm, and {MIN_SEGMENT_ARM} are needed"
                found.append(Segment(str(name), value, int(own.sum()), reason=reason))
            else:
                result = average(scores[own], fit.cluster[own])
                found.append(
                    Segment(str(name), value, int(own.sum()), result.estimate, result.ci_low, result.ci_high)
                )
    return found
