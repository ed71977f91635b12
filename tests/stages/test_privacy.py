import json
import re

import numpy as np
import pandas as pd
import pytest

from causal_tasks import estimate_effect
from causal_tasks.discovery import explore
from causal_tasks.home.reports import FILES, analysis_of
from causal_tasks.labels.triples import Triple
from causal_tasks.report.privacy import with_names_masked
from causal_tasks.runners.single import run_on
from causal_tasks.runners.threads import is_finished
from causal_tasks.stages.discovery import discover
from causal_tasks.stages.graph import leading_to
from causal_tasks.stages.job import Job, Request
from causal_tasks.stages.publish import publish
from causal_tasks.study import load_pack
from causal_tasks.text.names import Names

ASPECTS = [load_pack("schools")[1].model_dump()]
PEOPLE = "(?i)zabrowt|jennifer|vexley"


@pytest.fixture(scope="module")
def named(by_review):
    """A name in every sentence, which goes with the rating and so with the treatment."""
    reviews = by_review.reviews
    people = np.where(reviews["rating"] > 3, "Mr. Zabrowt", "jennifer")
    texts = [text.replace(".", f" with {name}.") for text, name in zip(reviews["text"], people, strict=True)]
    return reviews.assign(text=texts, entity="Vexley Hall " + reviews["entity"].astype("str"))


def report(job):
    return job.artifact("report")


def outputs(job):
    return {name: report(job).path(name).read_text(encoding="utf-8") for name in FILES}


def test_no_name_reaches_the_files_and_no_figure_moves(job_of, named, monkeypatch):
    job = job_of(named, aspects=ASPECTS)
    files = outputs(job)
    assert re.findall("(?i).{0,30}(?:zabrowt|jennifer)", "".join(files.values())) == []
    assert "Mr. [name]" in files["report.html"]
    assert "“[name]”" not in files["report.html"]
    assert "Vexley Hall" in files["entities.csv"]

    monkeypatch.setattr(Names, "mask", lambda self, text: text)
    bare = analysis_of(report(job_of(named, home="bare", aspects=ASPECTS))).effects[0]
    for part in (bare.examples, bare.explanation, *bare.opinions.values()):
        assert re.search(PEOPLE, str(part))
    masked = analysis_of(report(job)).effects[0]
    assert (masked.estimators, masked.verdict.level) == (bare.estimators, bare.verdict.level)


def test_turning_quotes_off_leaves_none_and_computes_only_the_report(job_of, by_review):
    quoted = job_of(by_review.reviews, aspects=ASPECTS)
    publish(quoted)
    job = Job(quoted.study.model_copy(update={"quotes": False}), quoted.store, quoted.snapshot)
    left = [stage.name for stage in leading_to("report") if stage.stored and not is_finished(job, stage)]
    assert left == ["report"]
    for stage in ("estimate", "explain"):
        assert run_on(job, stage, Request("administration"))["examples"] is None
    assert job.line == quoted.line

    phrases = set(by_review.reviews["text"].str.findall(r"(?:[a-z]+ ){5}[a-z]+").explode().dropna())
    assert any(phrase in outputs(quoted)["report.html"] for phrase in phrases)
    shown = "\n".join(outputs(job).values())
    assert [phrase for phrase in phrases if phrase in shown] == []
    assert publish(job)
    assert analysis_of(report(job)).effects[0].estimate == analysis_of(report(quoted)).effects[0].estimate


@pytest.mark.parametrize("share", [0.3, 1.0])
def test_a_name_that_gives_the_treatment_away_is_masked_in_a_table_s_effect(share, tmp_path):
    random = np.random.default_rng(0)
    treated = random.random(900) < 0.5
    text = np.where(treated & (random.random(900) < share), "We had Dr. Zabrowt", "We had Dr")
    frame = pd.DataFrame({"t": treated, "y": random.normal(size=900), "text": text})
    effect = estimate_effect(frame, "t", "y", text="text", model="words", home=tmp_path)
    shown = json.dumps(effect.to_dict())
    assert "away: [name]" in shown
    assert not re.search(PEOPLE, shown)


def test_a_highlight_is_masked_across_its_parts_and_columns_are_not():
    result = {
        "parts": [("a ", False), ("Dr", True), (". Green is ", False), ("kind", True)],
        "selected": ["owner = Jennifer", '"jennifer"'],
    }
    assert with_names_masked(result, Names.of(pd.Series(["kind"])).mask) == {
        "parts": [("a ", False), ("Dr", True), (". [name] is ", False), ("kind", True)],
        "selected": ["owner = Jennifer", '"[name]"'],
    }


def test_discovery_proposes_and_tells_no_name(job_of, monkeypatch):
    random = np.random.default_rng(0)
    groups = [["pool", "towel", "sauna", "zabrowt"], ["car", "valet", "garage", "ramp"]]
    texts = [
        "{} is by the {} of the {}. We met Mr. Zabrowt".format(*random.permutation(groups[number % 2]))
        + f" {number}"
        for number in range(900)
    ]
    texts = [
        text if number % 5 == 0 else text.replace("We met Mr. Zabrowt", "No")
        for number, text in enumerate(texts)
    ]
    monkeypatch.setattr(explore, "parser_missing", lambda: None)
    monkeypatch.setattr(
        explore, "parse_triples", lambda texts: [[Triple("zabrowt", "lose", "key", False)]] * len(texts)
    )
    frame = pd.DataFrame({"text": texts, "rating": random.integers(1, 6, 900)})
    found = discover(job_of(frame, aspects=ASPECTS))
    assert {"pool", "towel", "sauna"} in [set(each.keywords) for each in found.topics.proposals]
    assert [each.sentence for each in found.narratives.stories] == ["someone, lose, key"]
    assert not re.search(PEOPLE, str(found))
