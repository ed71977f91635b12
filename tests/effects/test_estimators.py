import numpy as np
import pandas as pd
import pytest

from causal_tasks.effects import estimators, overlap
from causal_tasks.effects.estimators import Predictions
from causal_tasks.effects.segments import segment_effects
from causal_tasks.errors import NotEstimable


@pytest.mark.parametrize(("score", "ours"), [("ATE", estimators.aipw), ("ATTE", estimators.att)])
def test_aipw_and_its_error_equal_doubleml_on_the_same_predictions(predictions, doubleml_on, score, ours):
    rows = predictions()
    theirs = doubleml_on(rows, score)
    found = ours(Predictions.of(rows))
    assert found.estimate == pytest.approx(theirs.coef[0], rel=1e-9)
    assert found.std_error == pytest.approx(theirs.se[0], rel=1e-9)


@pytest.mark.parametrize("wrong", ["g", "Q"])
def test_aipw_survives_one_wrong_model(predictions, wrong):
    fit = Predictions.of(predictions(40_000, wrong=wrong))
    assert estimators.aipw(fit).estimate == pytest.approx(1, abs=0.06)
    assert estimators.naive(fit).estimate > 2


def test_each_estimator_finds_its_own_truth(predictions):
    rows = predictions(40_000)
    fit, effect = Predictions.of(rows), 1 + rows["x"] / 2
    assert estimators.ipw(fit).estimate == pytest.approx(1, abs=0.06)
    assert estimators.q_only(fit).estimate == pytest.approx(1, abs=0.02)
    assert estimators.att(fit).estimate == pytest.approx(effect[rows["treatment"] == 1].mean(), abs=0.05)
    assert estimators.atc(fit).estimate == pytest.approx(effect[rows["treatment"] == 0].mean(), abs=0.05)


@pytest.mark.parametrize("estimator", [estimators.naive, estimators.ipw, estimators.aipw, estimators.att])
def test_copying_each_row_within_its_cluster_leaves_the_error_as_it_was(predictions, estimator):
    rows = predictions(500)
    once, thrice = (estimator(Predictions.of(pd.concat([rows] * copies))) for copies in (1, 3))
    assert thrice.std_error == pytest.approx(once.std_error)
    assert thrice.ci_high == pytest.approx(once.ci_high)


def test_a_propensity_of_zero_or_one_gives_finite_figures(predictions):
    rows = predictions(500)
    rows.loc[:3, "propensity"] = 1 - rows.loc[:3, "treatment"]
    assert np.isfinite(estimators.aipw(Predictions.of(rows)).std_error)


def test_a_treatment_that_is_predicted_perfectly_has_no_overlap(predictions):
    rows = predictions(500)
    with pytest.raises(NotEstimable, match="no overlap"):
        overlap.require_overlap(Predictions.of(rows.assign(propensity=0.01 + 0.98 * rows["treatment"])))


def test_a_rare_treatment_assigned_at_random_has_full_overlap(predictions):
    rows = predictions(5000).assign(treatment=(np.arange(5000) < 50).astype(int), propensity=0.01)
    assert overlap.relative_overlap(Predictions.of(rows)) == pytest.approx(1)


def test_segments_recover_their_own_effects_and_a_thin_one_gives_a_reason(predictions):
    rows = predictions(20_000)
    side = pd.Series(np.where(rows["x"] > 0, "high", "low")).mask(rows.index < 5)
    found = {part.value: part for part in segment_effects(Predictions.of(rows), side.to_frame("side"))}
    assert found["high"].estimate == pytest.approx(1.5, abs=0.08)
    assert found["low"].estimate == pytest.approx(0.5, abs=0.08)
    assert found["(missing)"].estimate is None
    assert "needed" in found["(missing)"].reason
