import json
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest

from benchmarks.opinions import TRUTH, with_instrument, with_topical_bias
from causal_tasks import analyze, estimate_effect
from causal_tasks.checks.evidence import Evidence
from causal_tasks.checks.opinions import agreement
from causal_tasks.effects.estimators import Predictions
from causal_tasks.fitting import further
from causal_tasks.models.data import Sample, Scores, prediction_table
from causal_tasks.opinions.features import Features
from causal_tasks.opinions.lassos import outcome_adaptive
from causal_tasks.report.page import render_page
from causal_tasks.results.effect import Effect
from causal_tasks.results.opinions import Opinion


@pytest.fixture
def effect_of(tmp_path):
    return lambda frame, **roles: estimate_effect(frame, "t", "y", model="words", home=tmp_path, **roles)


def test_the_adaptive_lasso_drops_an_instrument_that_double_selection_keeps(effect_of):
    found = effect_of(with_instrument(0), covariates=["confounder", "instrument", *"abcd"]).opinions
    double, adaptive = found["double_selection"], found["outcome_adaptive_lasso"]
    assert {"confounder", "instrument"} <= set(double.selected)
    assert adaptive.selected[0] == "confounder"
    assert "instrument" not in adaptive.selected
    assert [double.estimate, adaptive.estimate] == pytest.approx([TRUTH, TRUTH], abs=0.15)
    assert found["text_matching"].reason == "There is too little text to match on."


def test_matching_removes_a_topical_bias_whatever_the_order_of_rows(effect_of, monkeypatch):
    monkeypatch.setattr(further, "OPINION_UNITS", (1_500, 1_500))
    frame = with_topical_bias(0)
    effect = effect_of(frame, text="text")
    found = effect.opinions["text_matching"]
    assert abs(found.estimate - TRUTH) < 0.3 * abs(effect.naive - TRUTH)
    assert abs(found.balance[0].after) < 0.1
    assert abs(found.balance[0].before) > 0.5
    assert found.pairs
    for pair in found.pairs:
        assert f"{pair.treated}." in set(frame["text"][frame["t"] == 1])
        assert f"{pair.control}." in set(frame["text"][frame["t"] == 0])
    assert effect.opinions["double_selection"].units == 1_500
    assert effect_of(frame.sample(frac=1, random_state=1), text="text").opinions == effect.opinions


def test_copies_of_a_row_in_one_cluster_do_not_narrow_the_interval(effect_of):
    frame = with_instrument(1, 500).rename_axis("id").reset_index()
    once, copied = (
        effect_of(each, covariates=["confounder"], cluster="id").opinions["double_selection"].std_error
        for each in (frame, pd.concat([frame] * 4))
    )
    assert copied == pytest.approx(once, rel=0.1)


@pytest.mark.parametrize("covariates", [[], ["same", "empty"], ["a", "twin", "name", "gappy"]])
def test_useless_covariates_give_a_reason_or_the_plain_gap(effect_of, covariates):
    frame = with_instrument(2, 300)
    frame = frame.assign(same=1, empty=np.nan, twin=frame["a"], name=[f"n{each}" for each in range(300)])
    effect = effect_of(frame.assign(gappy=frame["b"].where(frame["c"] > 0)), covariates=covariates)
    json.dumps(effect.to_dict(), allow_nan=False)
    for name in ("double_selection", "outcome_adaptive_lasso"):
        if "a" in covariates:
            assert effect.opinions[name].estimate == pytest.approx(effect.naive, abs=0.1)
        else:
            assert "no words or covariates" in effect.opinions[name].reason


@pytest.mark.parametrize(
    ("estimate", "error", "status"),
    [
        (0.9, 0.001, "pass"),
        (0.4, 0.5, "pass"),
        (0.4, 0.05, "warn"),
        (-0.05, 0.05, "warn"),
        (-0.4, 0.05, "fail"),
    ],
)
def test_only_a_gap_that_is_both_clear_and_large_lowers_the_verdict(estimate, error, status):
    opinion = Opinion("ate", estimate=estimate, std_error=error, headline=1.0, headline_std_error=error)
    evidence = Evidence(Effect("a", "ok", opinions={"lasso": opinion}), None, None, None)
    assert [check.status for check in agreement(evidence)] == [status]


def test_second_opinions_that_could_not_run_warn_unless_there_is_nothing_to_adjust_for(
    effect_of, monkeypatch
):
    monkeypatch.setattr(further, "OPINION_UNITS", (40, 40))
    frame = with_instrument(2, 600)
    effect = effect_of(frame, covariates=["confounder"])
    (check,) = (check for check in effect.checks if check.name == "second_opinions")
    assert (check.status, effect.verdict.level) == ("warn", "tentative")
    assert check.sentence.count("One group has fewer than 30") == 1
    assert "second_opinions" not in {check.name for check in effect_of(frame).checks}


def test_a_run_reports_opinions_and_keeps_an_honest_verdict(by_review, tmp_path):
    aspects = [{"name": "administration", "keywords": ["principal", "administration", "staff"]}]
    analysis = analyze(by_review.reviews, aspects=aspects, model="words", home=tmp_path)
    effect = analysis.effects[0]
    assert {check.name: check.status for check in effect.checks}["second_opinions"] == "pass"
    effect.opinions["double_selection"].selected.insert(0, "<script>")
    page = render_page(analysis)
    assert "Matched pair 1" in page
    assert "&lt;script&gt;" in page
    assert "<script>" not in page


def test_the_adaptive_lasso_gives_one_answer_on_any_number_of_threads():
    random = np.random.default_rng(0)
    x = random.normal(size=(3000, 12)) + random.normal(size=(3000, 1))
    treated = (x[:, 0] + random.normal(size=3000) > 0).astype(int)
    units = pd.DataFrame({"cluster": range(3000), "fold": np.arange(3000) % 5, "treatment": treated})
    sample = Sample(units.assign(outcome=x.sum(axis=1) + treated), pd.DataFrame(x).add_prefix("x"))
    fit = Predictions.of(prediction_table(sample, {"second_stage": Scores(*np.zeros((3, 3000)))}))
    features = Features.of(sample)
    with ThreadPoolExecutor(4) as pool:
        found = set(pool.map(lambda _: outcome_adaptive(features, sample, fit)[0].estimate, range(8)))
    assert max(found) - min(found) < 1e-9
