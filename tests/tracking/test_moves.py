import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import mlflow
import pandas as pd
import pytest

from causal_tasks.errors import InputError
from causal_tasks.tracking import delete_runs, follow_move, sqlite_uri, tracking_uri
from causal_tasks.tracking.client import _empty_database
from tests.tracking.logging_runs import MODEL, contents, holding, log


@pytest.fixture
def home(tmp_path):
    log(tmp_path / "first #1 é", "000001")
    return tmp_path / "first #1 é"


def dump(home):
    with closing(sqlite3.connect(home / "mlflow" / "mlflow.db")) as database:
        return "\n".join(database.iterdump())


def test_the_champion_of_a_released_home_loads_straight_after_a_move(released_project, monkeypatch):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", tracking_uri())
    model = mlflow.pyfunc.load_model("models:/whystars_schools_review_bullying@champion")
    scored = model.predict(pd.DataFrame({"text": ["Lunch is good."]}))
    assert 1 < scored["outcome_if_treated"][0] < scored["outcome_if_untreated"][0] < 5


def test_every_path_in_a_released_home_leads_into_it(released_project):
    home = released_project / ".whystars"
    assert "/tmp/project/" in dump(home)
    client = mlflow.MlflowClient(tracking_uri(home))
    assert "/tmp/project/" not in dump(home)
    for run in client.search_runs(["1"]):
        assert client.list_artifacts(run.info.run_id)
        assert Path(run.data.tags["whystars.report"]).is_file()


@pytest.mark.parametrize("name", ["second 100%41?", "first #1 é/inside"])
def test_a_moved_home_logs_inside_itself_and_forgets_the_old_path(home, tmp_path, name):
    between, moved = home.rename(tmp_path / "between"), tmp_path / name
    moved.parent.mkdir(exist_ok=True)
    between.rename(moved)
    run = log(moved, "000002")
    assert not (home / "mlflow").exists()
    assert (moved / "mlflow" / "artifacts" / run / "artifacts" / "report.html").is_file()
    client = mlflow.MlflowClient(tracking_uri(moved))
    for each in client.search_runs(["1"]):
        assert client.list_artifacts(each.info.run_id)
        assert Path(each.data.tags["whystars.report"]).is_file()


def test_logging_and_pruning_in_a_copy_leave_the_original_alone(home, tmp_path):
    before, copy = contents(home), shutil.copytree(home, tmp_path / "copy")
    log(copy, "000002", word="harmless")
    assert delete_runs("inn", {"000001"}, str(copy), copy / "mlflow") == 2
    assert (contents(home), holding(copy / "mlflow" / "artifacts")) == (before, [])
    assert "first" not in dump(copy)


def test_files_that_were_written_to_the_old_path_are_brought_home(home, tmp_path):
    moved = shutil.copytree(home, tmp_path / "moved", ignore=shutil.ignore_patterns("artifacts"))
    follow_move(moved / "mlflow")
    assert len(holding(moved / "mlflow" / "artifacts")) == len(holding(home / "mlflow" / "artifacts")) > 0


def test_a_database_outside_the_home_follows_a_move_but_not_a_copy(tmp_path, monkeypatch):
    (tmp_path / "outside.db").write_bytes(_empty_database())
    monkeypatch.setenv("MLFLOW_TRACKING_URI", sqlite_uri(tmp_path / "outside.db"))
    log(tmp_path / "home", "000001")
    client = mlflow.MlflowClient(tracking_uri(shutil.copytree(tmp_path / "home", tmp_path / "copy")))
    assert client.get_model_version_by_alias(MODEL, "champion").source.startswith(
        f"{tmp_path.as_uri()}/home/"
    )
    moved = (tmp_path / "home").rename(tmp_path / "moved")
    log(moved, "000002")
    assert not (tmp_path / "home").exists()
    assert client.get_model_version_download_uri(MODEL, "2").startswith(f"{moved.as_uri()}/")


def test_following_imports_no_mlflow_and_changes_nothing_unless_the_home_moved(home, tmp_path):
    before, copy = contents(home), shutil.copytree(home, tmp_path / "copy")
    script = (
        "import sys, pathlib; from causal_tasks.tracking import follow_move\n"
        "follow_move(pathlib.Path(sys.argv[1])); assert 'sqlalchemy' not in sys.modules\n"
        "follow_move(pathlib.Path(sys.argv[2])); assert not {'mlflow', 'numpy'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script, home / "mlflow", copy / "mlflow"], check=True)
    assert (contents(home), "first" in dump(copy)) == (before, False)


def test_a_damaged_database_stops_only_what_needs_it(tmp_path):
    with pytest.raises(InputError, match="Nothing is logged"):
        tracking_uri(tmp_path)
    (tmp_path / "mlflow").mkdir()
    (tmp_path / "mlflow" / "mlflow.db").write_text("Not a database. " * 99)
    follow_move(tmp_path / "mlflow")
    with pytest.raises(InputError, match=r"mlflow\.db"):
        tracking_uri(tmp_path)
