"""An effect in each period of review dates."""

import numpy as np
import pandas as pd

from causal_tasks.effects.estimators import Predictions, interval
from causal_tasks.effects.shift import MIN_ARM, effect_within
from causal_tasks.results.effect import Segment

MOST_PERIODS = 12


def over_time(fit: Predictions, dates: pd.Series) -> list[Segment]:
    """By month, quarter or year, whichever is the finest that fits. Only the latest periods are kept."""
    choices = [dates.dt.to_period(length) for length in ("M", "Q", "Y")]
    periods = next((each for each in choices if each.nunique() <= MOST_PERIODS), choices[-1])
    found = []
    for period in np.sort(periods.dropna().unique())[-MOST_PERIODS:]:
        window = (periods == period).to_numpy()
        if within := effect_within(fit, window):
            own = interval(*within, fit.cluster)
            found.append(
                Segment("period", str(period), int(window.sum()), own.estimate, own.ci_low, own.ci_high)
            )
        else:
            found.append(
                Segment("period", str(period), int(window.sum()), reason=f"under {MIN_ARM} in one arm")
            )
    return found if len(found) > 1 else []
