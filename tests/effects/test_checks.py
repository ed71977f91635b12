from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit

from causal_tasks.audit.checks import (
    Trial,
    keyword_sensitivity,
    placebo_check,
    planted_check,
    recovery,
    stability,
)
from causal_tasks.audit.variations import variation_checks
from causal_tasks.checks.evidence import Evidence
from causal_tasks.checks.fit import balance, hidden_confounding, overlap_checks
from causal_tasks.checks.refits import comparisons
from causal_tasks.checks.verdict import holm, with_verdicts
from causal_tasks.effects import estimators
from causal_tasks.effects.calibration import calibration
from causal_tasks.effects.estimators import Predictions
from causal_tasks.effects.sensitivity import sensitivity
from causal_tasks.fitting.refits import comparison
from causal_tasks.results.audit import Audit
from causal_tasks.results.effect import Check, Effect
from causal_tasks.results.stages import Training
from causal_tasks.stages.label import load_labelled


def effect(estimate, error=0.05, name="a", **fields):
    ends = {"ci_low": estimate - 1.96 * error, "ci_high": estimate + 1.96 * error}
    return Effect(
        name, "ok", estimate=estimate, std_error=error, diagnostics={"outcome_sd": 1}, **ends, **fields
    )


def evidence(effect=None, fit=None, traits=None):
    return Evidence(effect, fit, traits, Training())


def test_sensitivity_bounds_equal_doubleml_on_the_same_predictions(predictions, doubleml_on):
    rows = predictions()
    theirs = doubleml_on(rows).sensitivity_analysis(cf_y=0.07, cf_d=0.07).sensitivity_params
    ours = sensitivity(Predictions.of(rows), 0.07)
    low, high, ci_low, ci_high = (
        theirs[part][side][0] for part in ("theta", "ci") for side in ("lower", "upper")
    )
    assert [ours.low, ours.high] == pytest.approx([low, high], rel=1e-8)
    # DoubleML's scores are the influence function's negative, which gives each bound the other's margin.
    assert [ours.low - ours.ci_low, ours.ci_high - ours.high] == pytest.approx([ci_high - high, low - ci_low])
    assert ours.robustness_value == pytest.approx(theirs["rv"][0], abs=1e-4)
    assert ours.robustness_value_ci == pytest.approx(theirs["rva"][0], abs=1e-3)


def test_a_tiny_effect_is_flagged_as_easy_to_explain_away(predictions):
    rows = predictions(40_000)
    for shift, status in ((0, "pass"), (0.95, "warn")):
        moved = rows.assign(
            outcome=rows["outcome"] - shift * rows["treatment"],
            outcome_if_treated=rows["outcome_if_treated"] - shift,
        )
        found = effect(1 - shift, 0.01, sensitivity=sensitivity(Predictions.of(moved)))
        assert [check.status for check in hidden_confounding(evidence(found))] == [status]


def test_the_overlap_weighted_effect_finds_its_truth(predictions):
    rows = predictions(60_000)
    rows["outcome"] += rows["treatment"] * rows["x"] ** 2
    rows["outcome_if_treated"] += rows["x"] ** 2
    weights = rows["propensity"] * (1 - rows["propensity"])
    truth = np.average(rows["outcome_if_treated"] - rows["outcome_if_untreated"], weights=weights)
    assert estimators.overlap_weighted(Predictions.of(rows)).estimate == pytest.approx(truth, abs=0.04)


def test_calibration_error_tells_honest_propensities_from_overconfident_ones(predictions):
    rows = predictions(40_000)
    honest = calibration(Predictions.of(rows))
    bold = calibration(Predictions.of(rows.assign(propensity=expit(3 * logit(rows["propensity"])))))
    assert honest.expected_error < 0.01 < 0.1 < bold.expected_error
    assert bold.overlap < honest.overlap
    assert sum(part.units for part in honest.curve) == 40_000


@pytest.mark.parametrize(("wrong", "status"), [(None, "pass"), ("g", "fail")])
def test_balance_fails_when_the_propensity_ignores_a_confounder(predictions, wrong, status):
    rows = predictions(wrong=wrong)
    traits = pd.DataFrame({"field:size": rows["x"], "noise": np.arange(len(rows)) % 3}).astype(
        {"noise": "str"}
    )
    (check,) = balance(evidence(fit=Predictions.of(rows), traits=traits))
    assert check.status == status
    assert wrong is None or "in size" in check.sentence


def test_a_handful_of_units_in_one_arm_fails_the_effective_size(predictions):
    rows = predictions().assign(treatment=lambda rows: (rows.index < 12).astype(int), propensity=0.003)
    assert [check.status for check in overlap_checks(evidence(fit=Predictions.of(rows)))] == ["pass", "fail"]


@pytest.mark.parametrize(
    ("name", "other", "status"),
    [
        ("placebo", 0.02, "pass"),
        ("placebo", 0.15, "warn"),
        ("placebo", -0.3, "fail"),
        ("any_remark", 0.2, "pass"),
        ("any_remark", 0.45, "warn"),
        ("same_ratings", 0.9, "warn"),
        ("length_rule", 0.55, "pass"),
        ("length_rule", 0.2, "warn"),
    ],
)
def test_refits_are_judged_against_the_effect(name, other, status):
    (check,) = comparisons(evidence(effect(0.5, comparisons={name: comparison(name, effect(other))})))
    assert (check.name, check.status) == (name, status)


@pytest.mark.parametrize("name", ["placebo", "any_remark", "same_ratings", "length_rule"])
def test_a_refit_that_could_not_be_estimated_warns_with_its_reason(predictions, name):
    rows, thin = predictions(), Effect("a", "not_estimable", reason="Only 7 reviews mention it.")
    fit = Predictions.of(rows)
    found = effect(
        0.5, p_value=1e-9, sensitivity=sensitivity(fit), comparisons={name: comparison(name, thin)}
    )
    (judged,) = with_verdicts([found], lambda own: evidence(own, fit, rows[["x"]]))
    assert judged.verdict.level == "tentative"
    (check,) = (check for check in judged.checks if check.status != "pass")
    assert check.name == name
    assert "could not run" in check.sentence
    assert thin.reason in check.sentence


@pytest.mark.parametrize("name", ["history", "other_reviews"])
@pytest.mark.parametrize("refit", [effect(-3), Effect("a", "not_estimable", reason="Too few.")])
def test_a_refit_that_is_only_shown_gives_no_check(name, refit):
    assert not list(comparisons(evidence(effect(0.5, comparisons={name: comparison(name, refit)}))))


def test_an_audit_that_cannot_refit_an_aspect_warns_with_the_reason(job_of):
    frame = pd.DataFrame({"text": ["A mouse ran by. It rained.", "It rained. We left."], "rating": [1, 5]})
    job = job_of(frame, aspects=[{"name": "pests", "contrast": "mention", "keywords": ["mouse", "rat"]}])
    checks = variation_checks(load_labelled(job), None, 0, job.study)
    assert [(check.name, check.status) for check in checks] == [
        ("seed_stability", "warn"),
        ("keyword_sensitivity", "warn"),
    ]
    assert all("could not run" in check.sentence and "are needed" in check.sentence for check in checks)


def test_holm_matches_statsmodels():
    from statsmodels.stats.multitest import multipletests

    values = [0.04, 0.001, 0.5, 0.012, 0.03]
    assert holm(values) == pytest.approx(multipletests(values, method="holm")[1])


def test_one_rule_turns_checks_into_a_verdict(predictions):
    rows = predictions()
    fit, placebos = Predictions.of(rows), {"pass": 0.0, "warn": 0.15, "fail": 0.3}

    def checked(name, status, p_value):
        """The placebo's check has this status, and every other check of the fit passes."""
        placebo = {"placebo": comparison("placebo", effect(placebos[status]))}
        return effect(0.5, name=name, p_value=p_value, comparisons=placebo, sensitivity=sensitivity(fit))

    def evidence_of(own):
        return evidence(own, fit, rows[["x"]])

    cases = [("pass", 1e-9), ("warn", 1e-9), ("fail", 1e-9), ("pass", 0.04), ("fail", 0.6)]
    effects = [checked(str(place), *case) for place, case in enumerate(cases)]
    *judged, skipped = with_verdicts([*effects, Effect("thin", "not_estimable")], evidence_of)
    assert [each.verdict.level for each in judged] == [
        "solid",
        "tentative",
        "unreliable",
        "unclear",
        "unreliable",
    ]
    assert judged[3].checks[-1].status == "warn"
    assert skipped.verdict is None

    audit = Audit("2020-02-03", "000001", 500, {}, [], {"0": [Check("seed_stability", "warn", "")]})
    verdict = with_verdicts(effects, evidence_of, audit)[0].verdict
    assert (verdict.level, verdict.audited) == ("tentative", "2020-02-03")
    assert "2020-02-03" in verdict.sentence


def test_an_audit_flags_bias_and_passes_noise():
    honest = [Trial(-0.4, -0.4 + miss, -0.45 + miss, -0.35 + miss, -0.7, -0.39) for miss in (0.02, -0.02) * 5]
    assert recovery(honest).error_ratio == pytest.approx(0.05)
    assert planted_check("planted_effect", recovery(honest)).status == "pass"
    assert (
        planted_check("planted_effect", recovery([replace(each, estimate=-0.6) for each in honest])).status
        == "fail"
    )
    assert planted_check("planted_effect", recovery([Trial(-0.4, None, None, None)])).status == "warn"
    assert placebo_check("placebo", recovery([Trial(0, 0.2, 0.1, 0.3)] * 10), 1).status == "fail"
    assert placebo_check("placebo", recovery([Trial(0, 0.05, -0.1, 0.2)] * 10), 1).status == "pass"


def test_refits_that_wander_are_flagged():
    assert stability("s", "Seeds", effect(0.5), [effect(0.51), effect(0.48)]).status == "pass"
    assert stability("s", "Seeds", effect(0.5), [effect(0.7), effect(0.3)]).status == "fail"
    statuses = [keyword_sensitivity(effect(0.5), [effect(other)]).status for other in (0.45, 0.2, -0.3)]
    assert statuses == ["pass", "warn", "fail"]
