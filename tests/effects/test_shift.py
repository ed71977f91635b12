from dataclasses import replace

import numpy as np
import pytest

from causal_tasks.effects.estimators import Predictions
from causal_tasks.effects.shift import find_shift
from causal_tasks.stages.alerts import REACHES

DAY = np.timedelta64(1, "D")
FIRST = np.datetime64("2020-01-01")


def dated(rows, each):
    return FIRST + np.arange(len(rows)) // each * DAY


@pytest.mark.parametrize("seed", range(3))
def test_a_year_of_nights_with_no_change_raises_at_most_one_alert(predictions, seed):
    rows = predictions(400 * 25, seed).assign(cluster=lambda rows: rows.index % 300)
    whole, dates, raised = Predictions.of(rows), dated(rows, 25), 0
    for night in range(35, 400):
        fit = Predictions(*(column[: 25 * (night + 1)] for column in vars(whole).values()))
        cuts = sorted({FIRST + max(night - reach, 34) * DAY for reach in REACHES})
        raised += find_shift(fit, dates[: 25 * (night + 1)], cuts, None, 1) is not None
    assert raised <= 1


def test_a_real_change_is_found_where_it_happened_and_only_once(predictions):
    rows = predictions(8000)
    fit, dates, cuts = Predictions.of(rows), dated(rows, 1000), [FIRST + day * DAY for day in (3, 5, 6)]
    moved = replace(fit, outcome=fit.outcome + 0.8 * fit.treatment * (dates > cuts[1]))
    shift = find_shift(moved, dates, cuts, None, 5)
    assert shift.cut == cuts[1]
    assert (shift.before, shift.after) == pytest.approx((1, 1.8), abs=0.15)
    assert find_shift(moved, dates, cuts, cuts[1], 5) is None


def test_neither_a_drift_in_all_ratings_nor_a_tiny_change_raises_one(predictions):
    rows = predictions(200_000)
    fit, dates = Predictions.of(rows), dated(rows, 100_000)
    for change in (2.0, 0.12 * fit.treatment):
        assert (
            find_shift(replace(fit, outcome=fit.outcome + change * (dates > FIRST)), dates, [FIRST], None, 1)
            is None
        )
