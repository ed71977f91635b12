from dataclasses import replace

import pytest

from causal_tasks.report import advice
from causal_tasks.report.page import render_page
from causal_tasks.results.effect import Effect, Estimate, Verdict
from causal_tasks.results.heterogeneity import EntityStakes, Stake


def effect(name, contrast, estimate, stake, level="solid"):
    return Effect(
        name, "ok", contrast=contrast, estimate=estimate, stars_at_stake=stake, verdict=Verdict(level, "")
    )


NOT_TO_FIX = [
    effect("shaky", "polarity", 2.0, 0.9, "unreliable"),
    effect("noisy", "polarity", 2.0, 0.8, "unclear"),
    effect("terrace", "mention", 1.0, -0.7),
    effect("backwards", "polarity", -1.0, 0.6),
]
TO_FIX = [effect("pests", "mention", -1.0, 0.3, "tentative"), effect("service", "polarity", 1.0, 0.2)]


def test_only_trusted_harm_is_recommended_and_the_largest_gain_comes_first():
    effects = NOT_TO_FIX + TO_FIX[::-1]
    assert advice.to_fix(effects) == TO_FIX
    assert advice.the_rest(effects) == {
        "Fix next": "service",
        "Keep up": "terrace",
        "No clear effect": "noisy",
        "Failed a check": "shaky",
    }


def test_with_nothing_trusted_nothing_is_recommended(analysis):
    assert advice.headline(NOT_TO_FIX).startswith("Nothing to fix")
    page = render_page(replace(analysis, effects=NOT_TO_FIX))
    assert "Nothing stands out" in page
    assert "to gain" not in page


def test_no_entity_is_told_to_fix_a_doubtful_aspect(analysis):
    entities = [
        EntityStakes("Inn", 40, [Stake("shaky", 0.9), Stake("service", 0.1)]),
        EntityStakes("Bar", 40, [Stake("noisy", 0.8)]),
        EntityStakes("Cafe", 40, [Stake("pests", 0.4)]),
    ]
    found = advice.gainers(replace(analysis, effects=NOT_TO_FIX + TO_FIX, entities=entities))
    named = [(each.entity, [stake.aspect for stake in stakes]) for each, stakes in found]
    assert named == [("Cafe", ["pests"]), ("Inn", ["service"])]


def test_the_range_of_a_gain_is_the_affected_share_of_their_own_interval():
    estimators = {"att": Estimate(-1.0, 0.1, -1.2, -0.8), "atc": Estimate(2.0, 0.2, 1.6, 2.4)}
    pests, service = (replace(each, affected=0.1, estimators=estimators) for each in TO_FIX)
    assert advice.gain_range(pests) == pytest.approx((0.08, 0.12))
    assert advice.gain_range(service) == pytest.approx((0.16, 0.24))
