import numpy as np
import pandas as pd
import pytest
import yaml

from causal_tasks import discover
from causal_tasks.cohorts.exploration import explored
from causal_tasks.cohorts.from_reviews import draft_cohort
from causal_tasks.discovery import explore
from causal_tasks.discovery.shares import break_down
from causal_tasks.discovery.topic_model import topic_keywords
from causal_tasks.home.reports import analysis_of
from causal_tasks.simulate.schools import simulate_schools
from causal_tasks.stages import discovery as stage
from causal_tasks.stages.label import load_labelled
from causal_tasks.study import load_pack
from causal_tasks.text.stems import stem_texts

PLANTED = [
    ["pool", "towel", "deck", "sauna"],
    ["car", "valet", "garage", "ramp"],
    ["wine", "beer", "gin", "rum"],
]
STUDY = [aspect for aspect in load_pack("schools") if aspect.name == "curriculum"]


@pytest.fixture(scope="module")
def reviews():
    return simulate_schools(200, seed=3).reviews


@pytest.fixture(autouse=True)
def _no_parser(monkeypatch):
    monkeypatch.setattr(explore, "parser_missing", lambda: "No parser.")


def test_the_topic_model_recovers_planted_topics_from_a_start_that_is_partly_wrong():
    random = np.random.default_rng(0)
    stems = stem_texts([" ".join(random.choice(PLANTED[number % 3], 6)) for number in range(600)])
    start = [[*PLANTED[number][:3], PLANTED[number - 1][3]] for number in range(3)]
    groups = [np.flatnonzero(np.isin(stems.spellings, words)) for words in start]
    found = topic_keywords(stems, groups, random.normal(size=(600, 1)), 0)
    assert list(map(set, found)) == list(map(set, PLANTED))


def test_a_left_out_aspect_is_proposed_whatever_the_order_of_rows(reviews, tmp_path):
    found = discover(reviews, home=tmp_path, aspects=STUDY, segments="state")
    words = {word for each in found.topics.proposals for word in each.keywords}
    assert "principal" in words
    assert "curriculum" not in words
    assert [each.column for each in found.topics.breakdowns] == ["state", "period"]
    assert discover(reviews[::-1], home=tmp_path / "other", aspects=STUDY, segments="state") == found


def test_a_pasted_proposal_is_estimated_on_the_entities_that_were_not_explored(reviews, job_of):
    topics = stage.discover(job_of(reviews, aspects=STUDY)).topics
    job = job_of(reviews, **yaml.safe_load("aspects:\n" + topics.yaml))
    data = load_labelled(job)
    read = data.reviews[explored(data.reviews, "entities")]
    units = draft_cohort(data, 0, job.study).units
    assert len(read) == topics.explored
    assert len(units) > 100
    assert set(units["entity"]).isdisjoint(read["entity"])


def test_a_run_reports_proposals_unless_the_study_is_small(reviews, job_of, monkeypatch):
    small = job_of(reviews, aspects=STUDY).artifact("discovery")
    assert "3,000 reviews" in small.summary["topics"]["reason"]
    monkeypatch.setattr(stage, "MIN_REVIEWS_IN_RUN", 100)
    rare = [{"name": "rare", "keywords": "zeppelin"}]
    marked = reviews.assign(state="<b>" + reviews["school_type"])
    reported = job_of(marked, "other", aspects=rare, segments="state").artifact("report")
    page = reported.path("report.html").read_text()
    assert ", ".join(analysis_of(reported).topics.proposals[0].keywords) in page
    assert "<bdi>&lt;b&gt;public</bdi>" in page


def test_the_command_says_how_to_install_a_missing_extra(reviews, whystars, monkeypatch):
    monkeypatch.setattr(explore, "find_spec", lambda name: None)
    reviews[:200].to_csv("reviews.csv", index=False)
    finished = whystars("discover", "reviews.csv")
    assert finished.code == 0
    assert "whystars[topics]" in finished.out


def test_reviews_with_no_topic_give_a_reason(tmp_path):
    frame = pd.DataFrame({"text": [f"It was fine {n} times over" for n in range(80)], "rating": [4, 5] * 40})
    assert "No unlisted topic" in discover(frame, home=tmp_path, aspects=STUDY).topics.reason


def test_intervals_cover_planted_shares_when_reviews_cluster():
    random, cluster, covered = np.random.default_rng(0), np.repeat(np.arange(100), 10), []
    for _ in range(100):
        chance = np.where(np.arange(100) < 50, random.beta(2, 3, 100), random.beta(1, 4, 100))
        said = pd.DataFrame({"pool": random.random(1000) < chance[cluster]})
        first = (
            break_down("side", pd.Series(np.where(cluster < 50, "a", "b")), said, cluster).groups[0].shares[0]
        )
        covered.append((first.ci_low < 0.4 < first.ci_high, first.gap_low < 0.2 < first.gap_high))
    assert np.mean(covered, axis=0).min() >= 0.9


@pytest.mark.parametrize("values", [["a"] * 200, [None] * 200, [f"v{n}" for n in range(200)]])
def test_a_segment_with_nothing_to_compare_gives_a_reason(values):
    said = pd.DataFrame({"pool": np.arange(200) % 2 == 0})
    assert "Fewer than two" in break_down("side", pd.Series(values), said, np.arange(200)).reason
