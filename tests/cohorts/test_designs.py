from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from causal_tasks.checks.evidence import Evidence
from causal_tasks.checks.verdict import with_verdicts
from causal_tasks.errors import InputError
from causal_tasks.results.effect import Refits, Wording
from causal_tasks.results.stages import Training
from causal_tasks.stages.cohort import load_cohort, study_for
from causal_tasks.stages.estimate import headline, load_fit
from causal_tasks.stages.train import TRAITS
from causal_tasks.study import load_study

FILLER = [
    "We visited in the morning and walked around the grounds for an hour or so before going home again today"
]
TAG = {"name": "tag", "contrast": "mention", "keywords": ["zebra"]}


def panel(entities=400, each=10, seed=0):
    """Entities of differing quality, whose text says nothing about it."""
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {"entity": np.repeat(np.arange(entities), each), "step": np.tile(np.arange(each), entities)}
    )
    frame["quality"] = random.normal(0, 0.6, entities)[frame["entity"]]
    frame["date"] = pd.Timestamp("2010-06-01") + pd.to_timedelta(frame["step"] * 365, "D")
    frame["rating"] = (3 + frame["quality"] + random.normal(0, 0.5, len(frame))).clip(1, 5).round(1)
    return frame.assign(
        text=FILLER[0] + ". It rained.", state=np.where(frame["entity"] % 2, "north", "south")
    )


def tagged(frame, mask):
    return frame.assign(text=frame["text"] + np.where(mask, " A zebra came by.", ""))


def checked(job, aspect):
    """One aspect's effect with its refits and checks, without the cost of a whole report."""
    trained, refits = job.artifact("train", aspect), job.artifact("refit", aspect).result(Refits)
    effect = replace(headline(job, aspect), comparisons=refits.comparisons)
    evidence = (load_fit(job, aspect), trained.table(TRAITS), trained.result(Training))
    return with_verdicts([effect], lambda own: Evidence(own, *evidence))[0].to_dict()


def test_history_removes_what_earlier_ratings_show_and_is_shown_beside_entity(job_of):
    frame = panel()
    hit = np.random.default_rng(1).random(400)[frame["entity"]] < 0.4 - 0.25 * np.tanh(frame["quality"] * 2)
    frame["rating"] = (frame["rating"] - 0.4 * (hit & (frame["step"] >= 5))).clip(1, 5)
    frame = tagged(frame, hit & (frame["step"] == 7))
    history = headline(job_of(frame, design="history", aspects=[TAG]), "tag")
    assert history.naive < -0.75
    assert history.estimate == pytest.approx(-0.4, abs=0.13)

    beside = checked(job_of(frame, design="entity", aspects=[TAG]), "tag")["comparisons"]
    assert beside["history"]["estimate"] == pytest.approx(history.estimate)
    assert beside["other_reviews"]["estimate"] == pytest.approx(-0.4, abs=0.15)


def test_an_effect_found_by_arithmetic_is_no_stronger_than_its_baseline(job_of):
    frame = panel()
    frame = tagged(frame, (frame["rating"] < 2.2) & (np.random.default_rng(1).random(len(frame)) < 0.3))
    found = checked(job_of(frame, design="entity", aspects=[TAG]), "tag")
    assert found["ci_high"] < -0.3
    assert found["comparisons"]["same_ratings"]["ci_high"] < -0.3
    assert {check["name"]: check["status"] for check in found["checks"]}["same_ratings"] == "warn"


def test_an_aspect_that_only_echoes_the_mood_is_no_stronger_than_any_remark(job_of):
    random = np.random.default_rng(0)
    mood = random.random(3000)
    said = [
        np.where(random.random(3000) < mood, f"The {what} was great. ", f"The {what} was awful. ")
        for what in ("soup", "day", "trip")
    ]
    frame = pd.DataFrame({"text": pd.Series(said[0]) + said[1] + said[2], "rating": (1 + 4 * mood).round()})
    found = checked(job_of(frame, aspects=[{"name": "food", "keywords": ["soup"]}]), "food")
    assert found["comparisons"]["any_remark"]["estimate"] == pytest.approx(found["estimate"], abs=0.15)
    sentences = {check["name"]: check["sentence"] for check in found["checks"]}
    assert "no stronger than any other remark" in sentences["any_remark"]


def test_a_sentence_on_two_aspects_is_not_credited_wholly_to_each(job_of):
    """Only food moves the rating. Half the time, one sentence speaks of both."""
    random = np.random.default_rng(0)
    food, service = (pd.Series(random.choice(["great", "awful"], 2000)) for _ in range(2))
    shared = random.random(2000) < 0.5
    text = np.where(shared, food + " soup and waiter", "The soup was " + food + ". The waiter was " + service)
    frame = pd.DataFrame({"text": text, "rating": 1 + 2 * (food == "great") + random.integers(3, size=2000)})
    job = job_of(
        frame, aspects=[{"name": "food", "keywords": ["soup"]}, {"name": "service", "keywords": ["waiter"]}]
    )
    effect = headline(job, "service")
    assert effect.naive > 0.8
    assert abs(effect.estimate) < 0.2


def test_both_rules_for_length_are_fitted_for_a_mention(job_of, by_review):
    found = checked(job_of(by_review.reviews, aspects="schools"), "bullying")
    assert found["comparisons"]["length_rule"]["estimate"] == pytest.approx(
        by_review.truth["bullying"], abs=0.15
    )
    assert {"placebo", "length_rule"} <= {check["name"] for check in found["checks"]}


def test_the_users_own_labels_decide_the_arms(job_of, by_review):
    frame = by_review.reviews.merge(by_review.labels[["review_id", "administration"]])
    effect = headline(
        job_of(frame, aspects=[{"name": "administration", "column": "administration"}]), "administration"
    )
    counts = frame["administration"].value_counts()
    assert (effect.n_treated, effect.n_control) == (counts["positive"], counts["negative"])
    assert effect.estimate == pytest.approx(by_review.truth["administration"], abs=0.15)


def test_outcomes_are_z_scored_within_their_group(job_of):
    frame = tagged(panel(), np.arange(4000) % 30 == 0)
    frame["rating"] = np.where(frame["state"] == "north", 1 + frame["rating"] / 3, frame["rating"])
    units = load_cohort(job_of(frame, design="entity", aspects=[TAG], standardise="state"), "tag").units
    by_state = units.groupby(units["entity"].astype(int) % 2)["outcome"]
    assert [*by_state.mean(), *by_state.std()] == pytest.approx([0, 0, 1, 1], abs=1e-9)


def test_a_window_includes_both_ends_and_a_subsample_can_be_balanced(job_of):
    frame = tagged(panel(), np.arange(4000) % 7 == 0)
    window = {"start": "2011-06-01", "end": "2012-05-31"}
    job = job_of(frame, aspects=[TAG], window=window, balanced=True, subsample=200)
    found = job.artifact("cohort", "tag").summary
    assert found["cohort"][0]["units"] == 800
    assert (found["n_treated"], found["n_control"]) == (100, 100)


def test_the_peak_window_is_the_busiest_and_stays_put(job_of):
    frame, settings = panel(), {"aspects": [TAG], "window": {"peak_years": 3}}
    first = study_for(job_of(tagged(frame, frame["step"].between(2, 4)), **settings), "tag").window
    assert (str(first.start), str(first.end)) == ("2012-01-01", "2014-12-31")
    assert study_for(job_of(tagged(frame, frame["step"] > 6), **settings), "tag").window == first


@pytest.mark.parametrize(("design", "lacks"), [("entity", "entity"), ("history", "date")])
def test_a_design_names_the_column_that_it_lacks(job_of, design, lacks):
    with pytest.raises(InputError, match=f"columns.{lacks}"):
        job_of(panel(20).drop(columns=lacks), design=design, aspects=[TAG]).artifact("cohort", "tag")


def test_the_papers_protocol_runs_end_to_end(job_of, by_school, tiny_encoder):
    settings = load_study(Path(__file__).parents[2] / "examples" / "paper.yaml").model_dump(
        exclude={"sources", "pack"}
    )
    tiny = {"base": tiny_encoder, "epochs": 1, "max_tokens": 32}
    job = job_of(
        by_school.reviews, **settings | {"encoder": tiny_encoder, "sentiment": "lexicon", "tuning": tiny}
    )
    effect = headline(job, "bullying")
    assert effect.n_treated == effect.n_control > 30
    assert effect.estimate == effect.estimators["aipw_calibrated"].estimate < 0
    explanation = job.artifact("explain", "bullying").result(Wording).explanation
    assert explanation.attention.keys() == {"tokens", "spans"}
