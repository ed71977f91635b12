"""Nights and triggered runs, one after another, on an embedded Airflow."""

import json
import os
import subprocess
import sys
from datetime import UTC, datetime
from pathlib import Path

import pytest
import yaml

from causal_tasks.simulate.schools import simulate_schools
from causal_tasks.study import load_pack

TEMPLATE = "{{ 6 * 7 }}"
QUIET = ["alerts", "ingest", "prune", "publish", "split", "validate"]


def play(place, steps, home=None, env=None, **settings):
    reviews = simulate_schools(80, level="review").reviews
    reviews.to_csv(place / "reviews.csv", index=False)
    reviews[: len(reviews) // 8].to_csv(place / "few.csv", index=False)
    (keywords,) = (list(each.keywords) for each in load_pack("schools") if each.name == "administration")
    aspects = [{"name": TEMPLATE, "keywords": keywords}, {"name": "moat", "keywords": ["moat"]}]
    source = {"file": "reviews.csv", "mode": "replace"}
    settings = {"sources": [source], "model": "words", "aspects": aspects} | settings
    (place / "study.yaml").write_text(yaml.safe_dump(settings))
    script, home = Path(__file__).with_name("play_runs.py"), home or place / "home"
    command = [sys.executable, script, place / "study.yaml", home, json.dumps(steps)]
    with (place / "run.log").open("w") as log:
        subprocess.run(command, env=os.environ | (env or {}), stdout=log, stderr=log, check=True)
    return json.loads((place / "played.json").read_text())


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    steps = {
        "crashed": {"crash": "report"},
        "recovered": {"edit": "["},
        "quiet": {},
        "trial": {"conf": {"aspects": ["moat"], "alpha": "2"}, "copy": {"few.csv": "reviews.csv"}},
        "forced": {"conf": {"aspects": ["moat"], "alpha": "2", "force": True}},
        "again": {"conf": {"aspects": ["moat"], "alpha": "2"}},
        "misspelt": {"conf": {"modle": "words"}},
        "shrunk": {},
        "dated": {"conf": {"date": str(datetime.now(UTC).date()), "aspects": ["moat"]}},
        "accepted": {"conf": {"accept": True}, "crash": "alerts"},
        "late": {},
        "told": {"env": {"WHYSTARS_KEEP_DAYS": "a month"}},
        "busy": {"pruning": True},
        "off": {"env": {"WHYSTARS_PRUNE": "off"}},
        "unread": {"crash": "ingest", "env": {"WHYSTARS_KEEP_LAST": "1"}},
    }
    return play(tmp_path_factory.mktemp("runs"), steps)


def test_a_night_after_a_failed_one_finishes_its_work(runs):
    assert (runs["crashed"]["state"], runs["crashed"]["published"]) == ("failed", None)
    assert runs["recovered"]["published"]["snapshot"] == "000001"


def test_an_edit_to_the_study_during_a_run_does_not_reach_it(runs):
    assert runs["recovered"]["state"] == "success"


def test_a_night_with_nothing_new_skips_the_work_but_still_publishes(runs):
    assert (runs["quiet"]["state"], runs["quiet"]["ran"]) == ("success", QUIET)


def test_the_asset_is_updated_once_for_each_snapshot_that_passes(runs):
    assert runs["dated"]["assets"] == ["000001"]
    assert runs["told"]["assets"] == ["000001", "000002"]


@pytest.mark.parametrize(("trial", "before"), [("trial", "quiet"), ("dated", "shrunk")])
def test_a_trial_reports_on_the_last_good_snapshot_and_changes_nothing(runs, trial, before):
    trial, before = runs[trial], runs[before]
    assert (trial["state"], trial["report"]["snapshot"]) == ("success", "000001")
    assert [effect["aspect"] for effect in trial["report"]["effects"]] == ["moat"]
    assert (trial["published"], trial["snapshots"]) == (before["published"], before["snapshots"])
    assert "publish" in trial["ran"]
    assert "alerts" not in trial["ran"]


def test_a_backfill_is_a_trial(runs):
    assert runs["backfill"] == {"snapshot": "000002", "trial": True}


def test_a_starting_scheduler_makes_the_pool(runs):
    assert runs["pool"] == {"slots": 4}


def test_force_makes_a_new_result(runs):
    assert runs["forced"]["report"]["key"] != runs["trial"]["report"]["key"] == runs["again"]["report"]["key"]


def test_a_misspelt_field_is_refused_and_not_published(runs):
    assert runs["misspelt"]["ran"] == []
    assert "Did you mean 'model'?" in runs["misspelt"]["error"]


def test_a_failed_gate_alerts_and_keeps_the_results_until_it_is_accepted(runs):
    (alert,) = runs["shrunk"]["alerts"]
    assert (alert["kind"], alert["snapshot"], alert["message"]) == ("gate", "000002", runs["shrunk"]["error"])
    assert runs["shrunk"]["published"] == runs["quiet"]["published"]
    assert runs["accepted"]["published"]["snapshot"] == "000002"


def test_an_alert_that_a_failure_held_up_is_sent_once_on_the_next_night(runs):
    (alert,) = runs["late"]["alerts"]
    assert (alert["kind"], alert["aspect"]) == ("verdict", TEMPLATE)
    assert alert["report"].endswith(f"/whystars/reports/study/{runs['accepted']['report']['key']}")
    assert runs["late"]["ran"] == QUIET
    assert runs["accepted"]["alerts"] == runs["told"]["alerts"] == []


def test_a_failed_night_is_pruned_too_and_stays_failed(runs):
    for name in ("crashed", "shrunk", "accepted", "unread"):
        assert (runs[name]["state"], "prune" in runs[name]["ran"]) == ("failed", True)


def test_a_trial_prunes_nothing(runs):
    assert [name for name in ("trial", "dated", "misspelt") if "prune" in runs[name]["ran"]] == []


def test_a_prune_that_fails_meets_another_or_is_off_leaves_the_night_a_success(runs):
    assert "WHYSTARS_KEEP_DAYS is 'a month'" in runs["told"]["error"]
    for name in ("told", "busy", "off"):
        assert (runs[name]["state"], runs[name]["ran"]) == ("success", [n for n in QUIET if n != "prune"])


def test_settings_change_the_nightly_rule(runs):
    assert runs["late"]["kept"] == {"000001": "latest", "000002": "published"}
    assert runs["unread"]["kept"] == {"000001": "recent", "000002": "published"}


@pytest.mark.slow
def test_with_pods_every_torch_stage_runs_elsewhere_and_airflow_needs_no_torch(
    tmp_path, bucket, tiny_encoder
):
    (tmp_path / "pods.yaml").write_text("image: whystars:1\ngpus: 0")
    (keywords,) = (list(each.keywords) for each in load_pack("schools") if each.name == "administration")
    settings = {
        "model": "finetuned",
        "encoder": tiny_encoder,
        "sentiment": "lexicon",
        "tuning": {"epochs": 1},
    }
    settings["aspects"] = [{"name": TEMPLATE, "keywords": keywords}]
    settings["subsample"] = 200
    steps = {"night": {}, "quiet": {}, "audit": {"dag": "_audit", "conf": {"model": "words"}}}
    runs = play(tmp_path, steps, bucket, {"WHYSTARS_PODS": str(tmp_path / "pods.yaml")}, **settings)
    assert [runs[name]["state"] for name in steps] == ["success"] * 3
    assert sorted(runs["night"]["pods"]) == ["encode", "explain", "label", "refit", "train", *["tune"] * 5]
    assert runs["night"]["report"]["effects"][0]["status"] == "ok"
    assert (runs["quiet"]["pods"], runs["audit"]["pods"]) == ([], ["audit"])
