"""What must hold for every DAG."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from causal_tasks.bundle import folder
from causal_tasks.stages.graph import STAGES, leading_to

HEAVY = {
    "captum",
    "duckdb",
    "great_expectations",
    "kubernetes",
    "mlflow",
    "pandas",
    "pyarrow",
    "sklearn",
    "torch",
    "transformers",
}
SOURCES = "sources: [{file: reviews.csv}]\n"
FILES = {
    "bistros.yaml": SOURCES + "schedule: '30 4 * * 1'\naspects: menu.yaml",
    "by hand.yml": SOURCES + "name: manual\nschedule: null",
    "bistros_audit.yaml": SOURCES,
    "daily.yaml": SOURCES + "schedule: '@daily'",
    "menu.yaml": "# Not a study.\naspects:\n  - name: food\n    keywords: [food]",
    "misspelt.yaml": SOURCES + "desing: entity",
    "never.yaml": SOURCES + "schedule: every night",
    "twin.yaml": SOURCES + "name: bistros",
    "manual.yaml": "[",
    "reviews.csv": "rating,text\n",
}


def parse(studies, scratch, **settings):
    env = {
        name: value for name, value in os.environ.items() if not name.startswith(("AIRFLOW_", "WHYSTARS_"))
    }
    env |= {
        "AIRFLOW_HOME": str(scratch),
        "AIRFLOW__CORE__DAGS_FOLDER": str(folder("dags")),
        "AIRFLOW__CORE__PLUGINS_FOLDER": str(folder("plugins")),
        "AIRFLOW__CORE__LOAD_EXAMPLES": "false",
        "WHYSTARS_STUDIES": str(studies),
        **settings,
    }
    script = Path(__file__).with_name("describe_dags.py")
    subprocess.run([sys.executable, script, scratch / "dags.json"], env=env, check=True)
    return json.loads((scratch / "dags.json").read_text())


@pytest.fixture(scope="module")
def parsed(tmp_path_factory):
    studies = tmp_path_factory.mktemp("studies")
    for name, text in FILES.items():
        (studies / name).write_text(text)
    return parse(studies, tmp_path_factory.mktemp("airflow"))


@pytest.fixture
def dags(parsed):
    assert parsed["errors"] == {}
    assert parsed["dags"]
    return parsed["dags"]


def test_each_study_has_a_dag_on_its_own_schedule(dags):
    schedules = {name: dag["schedule"] for name, dag in dags.items() if "broken" not in dag["tags"]}
    assert schedules == {
        "whystars_bistros": "30 4 * * 1",
        "whystars_manual": None,
        "whystars_daily": "@daily",
        **{f"whystars_{name}_audit": None for name in ("bistros", "manual", "daily")},
    }


def test_a_broken_study_shows_its_problem_and_stops_no_other(dags):
    problems = {name: dag["description"] for name, dag in dags.items() if "broken" in dag["tags"]}
    assert len(problems) == 5
    assert "named as the other's audit" in problems["whystars_bistros_audit-2"]
    assert "Did you mean 'design'?" in problems["whystars_misspelt"]
    assert "not a cron expression" in problems["whystars_never"]
    assert "the same name" in problems["whystars_twin"]
    assert "not valid YAML" in problems["whystars_manual-2"]


def test_runs_never_overlap_catch_up_or_crowd_the_machine(dags):
    for dag in dags.values():
        assert (dag["catchup"], dag["max_active_runs"]) == (False, 1)
        assert dag["max_active_tasks"] == 1
        assert "If a task fails" in dag["doc_md"]
        assert all(task["retries"] > 0 for task in dag["tasks"].values())


def test_stages_run_in_order_and_the_divisible_ones_are_mapped(dags):
    tasks = dags["whystars_bistros"]["tasks"]
    nightly = STAGES.keys() - {"audit"}
    assert tasks.keys() == {*nightly, "encode_shard", "snapshot", "prune"}

    def before(name):
        return {name}.union(*map(before, tasks[name]["upstream"]))

    for name in nightly:
        assert before(name) - {"encode_shard"} == {stage.name for stage in leading_to(name)}
    assert before("prune") == tasks.keys() - {"snapshot"}
    mapped = {name for name, task in tasks.items() if task["mapped"]}
    assert mapped == {"encode_shard", "tune", "train", "refit", "explain"}
    assert tasks["publish"]["links"] == ["Report", "MLflow run"]


def test_each_task_has_a_time_out_its_own_note_and_no_template(dags):
    for dag in dags.values():
        assert len({task["note"] for task in dag["tasks"].values()}) == len(dag["tasks"])
        for task in dag["tasks"].values():
            assert "If it fails" in task["note"]
            assert 0 < task["seconds"] <= 24 * 3600
            assert (task["template_fields"], task["pool"]) == ([], "default_pool")


def test_the_form_is_typed_and_described_and_offers_the_aspects_and_packs(dags):
    form = dags["whystars_bistros"]["form"]
    assert list(form) == ["aspects", "design", "model", "alpha", "date", "force", "accept"]
    for field in form.values():
        assert field["description"]
        assert field["schema"]["type"]
        assert not field["value"]
    assert {"food", "schools"} <= set(form["aspects"]["schema"]["examples"])
    assert form["design"]["schema"]["values_display"] == {"null": "As in the study"}


def test_with_pods_the_torch_tasks_share_a_pool_and_parsing_stays_light(tmp_path):
    (tmp_path / "one.yaml").write_text(SOURCES)
    parsed = parse(tmp_path / "one.yaml", tmp_path, WHYSTARS_PODS=str(tmp_path / "pods.yaml"))
    tasks = [each for dag in parsed["dags"].values() for each in dag["tasks"].items()]
    pooled = {name for name, task in tasks if task["pool"] == "whystars_gpu"}
    assert pooled == {"encode_shard", *(name for name, stage in STAGES.items() if stage.torch)}
    assert not HEAVY & set(parsed["imported"])


def test_parsing_loads_no_heavy_library(parsed):
    assert "causal_tasks" in parsed["imported"]
    assert not HEAVY & set(parsed["imported"])


def test_a_folder_with_no_study_is_an_import_error_that_names_the_setting(tmp_path):
    (error,) = parse(tmp_path / "missing", tmp_path)["errors"].values()
    assert "Set WHYSTARS_STUDIES" in error
