"""The real DAG, run on an embedded Airflow."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from causal_tasks.bundle import folder
from causal_tasks.home.reports import published
from causal_tasks.simulate.schools import simulate_schools
from causal_tasks.store import open_store
from causal_tasks.study import load_pack, load_study

TEMPLATE = "{{ 6 * 7 }} {% if"
NUMBERS = ("n_treated", "n_control", "naive", "estimate", "std_error", "ci_low", "ci_high")


def run(*command, **settings):
    env = {name: value for name, value in os.environ.items() if name != "MLFLOW_TRACKING_URI"} | settings
    return subprocess.run(command, env=env, capture_output=True, text=True)


def run_dag(study, home, **settings):
    return run(sys.executable, folder("dags") / "run_once.py", study, "--home", home, **settings)


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """Jinja would refuse the names of its folder and of one aspect. The other aspect is too thin."""
    place = tmp_path_factory.mktemp("nightly") / TEMPLATE
    place.mkdir()
    simulate_schools(80, level="review").reviews.to_csv(place / "reviews.csv", index=False)
    (keywords,) = (list(each.keywords) for each in load_pack("schools") if each.name == "administration")
    aspects = [{"name": TEMPLATE, "keywords": keywords}, {"name": "moat.yaml", "keywords": ["moat"]}]
    settings = {"sources": [{"file": "reviews.csv"}], "model": "words", "aspects": aspects}
    (place / "schools.yaml").write_text(yaml.safe_dump(settings))
    return place / "schools.yaml"


@pytest.fixture(scope="module")
def night(study):
    elsewhere = f"sqlite:///{study.parents[1] / 'other.db'}"
    done = run_dag(study, study.parents[1] / "by dag", AIRFLOW__DATABASE__SQL_ALCHEMY_CONN=elsewhere)
    assert done.returncode == 0, done.stderr
    return done


@pytest.fixture
def analysis(study, night):
    return published(open_store(study.parents[1] / "by dag"), load_study(study).name)


def test_the_dag_gives_the_same_numbers_as_the_command_line(study, analysis):
    command = Path(sys.executable).with_name("whystars")
    done = run(command, "run", study, "--home", study.parent / "by hand", "--json")
    assert done.returncode == 0, done.stderr
    by_hand = json.loads(done.stdout)
    assert by_hand["snapshot"] == analysis.snapshot
    for expected, effect in zip(by_hand["effects"], analysis.effects, strict=True):
        assert expected["aspect"] == effect.aspect
        found = [getattr(effect, name) for name in NUMBERS]
        assert found == pytest.approx([expected[name] for name in NUMBERS], abs=1e-6)


def test_names_stay_text_and_a_thin_aspect_is_no_failure(analysis):
    statuses = {effect.aspect: effect.status for effect in analysis.effects}
    assert statuses == {TEMPLATE: "ok", "moat.yaml": "not_estimable"}


def test_a_run_prints_a_line_for_each_task_and_the_report(night, analysis):
    assert len(night.stderr.splitlines()) == 1 + 16 + 3 * len(analysis.effects)
    assert night.stdout.endswith(f"Report: {analysis.report}\n")
    assert Path(analysis.report).is_file()


def test_a_run_leaves_another_airflow_alone(study, night):
    assert not (study.parents[1] / "other.db").exists()


def test_bad_input_fails_the_run_with_its_message_and_asks_for_no_retry(tmp_path):
    (tmp_path / "study.yaml").write_text("sources: [{file: gone.csv}]")
    done = run_dag(tmp_path / "study.yaml", tmp_path / "home")
    assert done.returncode == 1
    (task_line,) = (line for line in done.stderr.splitlines() if line.startswith("  "))
    assert task_line.split()[:2] == ["ingest", "failed:"]
    assert "gone.csv" in task_line
    assert "AirflowFailException" in (tmp_path / "home" / "airflow" / "run.log").read_text()
