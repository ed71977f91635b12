from datetime import UTC, datetime
from pathlib import Path

import pytest

from causal_tasks.errors import InputError
from causal_tasks.stages.audit import audit

ASPECTS = (
    "aspects: [{name: bullying, contrast: mention, keywords: [bully, harass, tease, taunt, intimidate]}]"
)


def test_an_audit_recovers_its_plantings_and_dates_the_next_verdict(whystars, by_review, monkeypatch):
    by_review.reviews[:1500].to_csv("reviews.csv", index=False)
    Path("study.yaml").write_text(f"sources: [{{file: reviews.csv}}]\nmodel: words\n{ASPECTS}")
    assert whystars("run", "study.yaml", "--json").json["effects"][0]["verdict"]["audited"] is None

    found = whystars("audit", "study.yaml", "--draws", 2, "--json").json
    given, written = found["plantings"]["planted_effect"], found["plantings"]["planted_text"]
    assert given["error_ratio"] < 0.25 < 0.6 < given["naive_error_ratio"]
    # The word list misreads some of the planted remarks, and the audit must show that.
    assert 0.5 < written["label_accuracy"] < 1
    assert abs(found["plantings"]["marked_placebo"]["bias"]) < 0.15
    assert "known effect" in whystars("audit", "study.yaml", "--draws", 2).out

    effect = whystars("run", "study.yaml", "--json").json["effects"][0]
    assert effect["verdict"]["audited"] == found["date"] <= datetime.now(UTC).date().isoformat()
    names = {check["name"] for check in effect["checks"]}
    assert {"planted_text", "appended_placebo", "seed_stability", "keyword_sensitivity"} <= names
    other = whystars("run", "study.yaml", "--design", "entity", "--json").json["effects"][0]
    assert not (other["verdict"] or {}).get("audited")

    monkeypatch.setattr("causal_tasks.stages.report._audited_code", lambda job: "a later estimator")
    later = whystars("run", "study.yaml", "--json").json
    assert later["effects"][0]["verdict"]["audited"] is None
    assert "Run `whystars audit` again" in later["notes"][-1]


def test_entities_can_be_audited_with_the_frozen_model(job_of, by_school, tiny_encoder):
    aspects = [{"name": "b", "contrast": "mention", "keywords": ["nowhere"]}]
    settings = {"model": "frozen", "encoder": tiny_encoder, "sentiment": "lexicon", "design": "entity"}
    found = audit(job_of(by_school.reviews, aspects=aspects, **settings), draws=1)
    assert found.units == 500
    assert all(each.estimated == 1 for each in found.plantings.values())
    assert (
        found.plantings["planted_effect"].error_ratio
        < found.plantings["planted_effect"].naive_error_ratio / 2
    )


def test_too_few_reviews_to_audit_are_refused(job_of, by_review):
    with pytest.raises(InputError, match="needs 300 reviews"):
        audit(job_of(by_review.reviews[:100]))
