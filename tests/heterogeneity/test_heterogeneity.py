import csv
import io
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from causal_tasks import analyze, estimate_effect
from causal_tasks.effects.estimators import Predictions
from causal_tasks.effects.segments import segment_effects
from causal_tasks.heterogeneity import forest
from causal_tasks.heterogeneity.entities import shrunk_gaps
from causal_tasks.heterogeneity.features import features_of
from causal_tasks.heterogeneity.summary import heterogeneity


def experiment(effect, seed=0, size=1):
    rng, count = np.random.default_rng(seed), len(effect)
    treatment, half = rng.integers(2, size=count).astype(float), np.full(count, 0.5)
    outcome = (treatment - 0.5) * np.asarray(effect) + rng.normal(0, 0.5, count)
    fit = Predictions(np.arange(count) // size, treatment, outcome, half, half, 0 * half, 0 * half)
    return fit, pd.DataFrame({"fold": fit.cluster % 5, "key": np.arange(count)})


@pytest.fixture
def variables():
    rng = np.random.default_rng(1)
    return pd.DataFrame(
        {"noise": rng.random(1500), "age": rng.integers(20, 60, 1500), "city": rng.choice(list("abc"), 1500)}
    )


def test_the_forest_finds_a_planted_interaction(variables):
    fit, units = experiment(2.0 * ((variables["age"] > 35) & (variables["city"] == "b")))
    found = heterogeneity(fit, units, variables, variables[[]], 0)
    assert found.varies
    assert found.forest.importance[-1].variables == ["noise"]
    assert found.forest.pairs[0].variables == ["age", "city"]
    best = max(found.forest.tree, key=lambda leaf: leaf.estimate)
    assert sorted(best.rules) == ["age is over 35", "city is b"]
    assert best.estimate == pytest.approx(2, abs=0.3)


def test_a_clusters_outcomes_never_reach_its_own_conditional_effects(variables):
    fit, units = experiment(variables["noise"], size=10)
    given = (variables[["noise"]].to_numpy(), units["fold"].to_numpy(), units["key"].to_numpy(), 0)
    before, own = forest.grow(fit, *given).effects, fit.cluster == 0
    fit.outcome[own] += 50 * fit.treatment[own]
    after = forest.grow(fit, *given).effects
    assert after[own] == pytest.approx(before[own])
    assert after[~own] != pytest.approx(before[~own])


def test_many_clustered_segments_rarely_differ_by_chance():
    claims = missed = 0
    for seed in range(100):
        rng = np.random.default_rng(seed + 1000)
        fit, _ = experiment(1 + rng.normal(size=200).repeat(5), seed, size=5)
        parts = segment_effects(fit, pd.DataFrame(rng.integers(4, size=(200, 3)).repeat(5, axis=0)))
        claims += min(part.p_adjusted for part in parts) < 0.05
        missed += not all(part.simultaneous_low < 1 < part.simultaneous_high for part in parts)
        assert all(part.simultaneous_low < part.ci_low for part in parts)
    assert claims <= 8
    assert missed <= 8


def test_without_econml_segments_are_still_tested_and_the_remedy_is_named(variables, monkeypatch):
    monkeypatch.setattr(forest, "installed", lambda: False)
    fit, units = experiment(1.0 * (variables["city"] == "a"))
    found = heterogeneity(fit, units, variables, variables, 0)
    assert found.sentence == "The effect varies, most clearly with city."
    assert "whystars[forest]" in found.reason


def test_awkward_segments_get_a_result_or_a_reason_in_any_row_order(tmp_path):
    rng = np.random.default_rng(0)
    treated, gaps = rng.integers(2, size=2000), rng.random(2000) < 0.3
    awkward = {
        "one": "same",
        "empty": None,
        "thousands": [f"id{number}" for number in range(2000)],
        "gaps": np.where(gaps, np.nan, rng.random(2000)),
        "rare": np.where(np.arange(2000) < 5, "few", "many"),
    }
    frame = pd.DataFrame({"t": treated, "y": treated * gaps + rng.normal(0, 0.5, 2000), **awkward})
    effect, shuffled = (
        estimate_effect(rows, "t", "y", segments=list(awkward), model="words", home=tmp_path)
        for rows in (frame, frame.sample(frac=1, random_state=0))
    )
    json.dumps(effect.to_dict(), allow_nan=False)
    found = effect.heterogeneity
    assert found == shuffled.heterogeneity
    assert [each.column for each in found.columns if each.reason] == ["one", "empty", "thousands", "rare"]
    assert found.sentence == "The effect varies, most clearly with gaps."
    assert found.forest.tree[0].rules[0].endswith("missing")


def test_a_split_says_where_missing_numbers_go():
    (feature,) = features_of(pd.DataFrame({"price": [np.nan, 10, 25, 40]}))
    assert feature.rules(1.5) == ("price is at most 25 or missing", "price is over 25")


def test_shrinking_brings_groups_closer_to_their_truth():
    rng = np.random.default_rng(0)
    truth, count = rng.normal(0, 0.3, 500), rng.integers(1, 30, 500)
    group = np.arange(500).repeat(count)
    values = truth[group] + rng.normal(size=len(group))
    total = np.bincount(group, values)
    shrunk = shrunk_gaps(count, total, values @ values)
    assert np.mean((shrunk - truth) ** 2) < 0.6 * np.mean((total / count - truth) ** 2)


def test_a_run_names_the_entity_with_most_to_gain_and_keeps_its_name_as_text(tmp_path):
    rng, worst = np.random.default_rng(0), "=1+1<b>"
    place = np.array([worst] * 60 + ["new"] + [f"place {number % 60}" for number in range(900)])
    rude = (rng.random(len(place)) < np.where(place == worst, 0.9, 0.3)) | (place == "new")
    region = rng.choice(["<i>north", "south"], len(place))
    stars = 5 - rude * np.where(region == "south", 3, 1) - rng.integers(2, size=len(place))
    texts = [
        f"The service was {'terrible' if bad else 'excellent'}. We came on day {day} with the family."
        for day, bad in enumerate(rude)
    ]
    analysis = analyze(
        pd.DataFrame({"entity": place, "rating": stars, "text": texts, "region": region}),
        home=tmp_path,
        model="words",
        design="review",
        segments=["region"],
        aspects=[{"name": "service", "contrast": "polarity", "keywords": ["service"]}],
    )
    assert analysis.effects[0].heterogeneity.varies
    assert analysis.entities[0].entity == worst
    page = Path(analysis.report).read_text()
    assert "One tree" in page
    assert "&lt;b&gt;" in page
    assert worst not in page
    assert "<i>north" not in page
    rows = csv.DictReader(io.StringIO(Path(analysis.report).with_name("entities.csv").read_text()))
    share = {row["entity"]: float(row["affected"]) for row in rows}
    assert len(share) == 62
    assert share["new"] < 0.5 < share[f"'{worst}"]
