import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest
from mlflow import MlflowClient

from causal_tasks.errors import InputError
from causal_tasks.tracking import delete_runs, erase_runs, sqlite_uri, tracking_uri
from tests.tracking.logging_runs import MODEL, contents, digest_of, holding, log
from tests.tracking.server import mlflow_server


@pytest.fixture
def home(tmp_path):
    return tmp_path / "home"


def erase(home, *snapshots):
    digests = {snapshot: digest_of(snapshot) for snapshot in snapshots}
    return erase_runs("inn", digests, str(home / "studies" / "inn"), home / "mlflow")


def champion(client):
    return int(client.get_registered_model(MODEL).aliases.get("champion", 0))


def test_the_words_go_the_figures_stay_and_other_snapshots_are_untouched(home):
    log(home, "000001", word="harmless")
    spared = contents(home / "mlflow" / "artifacts")
    erased = log(home, "000002")
    assert home / "mlflow" / "mlflow.db" in holding(home / "mlflow")

    assert (erase(home, "000002"), erase(home, "000002")) == (2, 0)
    assert holding(home / "mlflow") == []
    assert contents(home / "mlflow" / "artifacts") == spared
    client = MlflowClient(tracking_uri(home))
    assert client.get_run(erased).data.metrics == {"service/estimate": 1.25, "reviews_total": 60}
    assert ([int(each.version) for each in client.search_model_versions()], champion(client)) == ([1], 0)


@pytest.mark.parametrize("key", ["key", "another"])
def test_publishing_again_logs_a_whole_run_and_crowns_a_champion(home, key):
    erased = log(home, "000001")
    erase(home, "000001")
    run = log(home, "000001", key, word="harmless")
    client = MlflowClient(tracking_uri(home))
    assert run != erased
    assert ([each.path for each in client.list_artifacts(run)], champion(client)) == (["report.html"], 2)


def test_hidden_runs_are_erased_and_stay_hidden(home):
    run = log(home, "000001")
    client = MlflowClient(tracking_uri(home))
    client.delete_experiment(client.get_run(run).info.experiment_id)
    assert erase(home, "000001") == 2
    assert (holding(home / "mlflow"), client.get_run(run).info.lifecycle_stage) == ([], "deleted")


def test_what_was_deleted_earlier_leaves_the_free_pages(home):
    log(home, "000001", word="harmless")
    with closing(sqlite3.connect(home / "mlflow" / "mlflow.db")) as database:
        database.executescript(
            f"pragma secure_delete = off; create table old as select '{'zanzibar' * 9999}'; drop table old"
        )
    assert holding(home / "mlflow")
    erase(home, "000002")
    assert holding(home / "mlflow") == []


def test_erasing_a_copy_leaves_the_original_alone(home, tmp_path):
    log(home, "000001")
    before, copy = contents(home), shutil.copytree(home, tmp_path / "copy")
    assert erase(copy, "000001") == 2
    assert (holding(copy / "mlflow"), contents(home)) == ([], before)


def test_a_home_that_never_logged_gains_no_store(home):
    assert (erase(home, "000001"), home.exists()) == (0, False)


def test_both_stores_are_erased_but_not_another_homes_study(home, tmp_path, monkeypatch):
    log(home, "000001")
    log(tmp_path / "other", "000001", "theirs", word="harmless", reviews="b")
    theirs = contents(tmp_path / "other" / "mlflow" / "artifacts")
    monkeypatch.setenv("MLFLOW_TRACKING_URI", sqlite_uri(tmp_path / "other" / "mlflow" / "mlflow.db"))
    log(home, "000001")
    moved = home.rename(tmp_path / "moved")
    assert erase(moved, "000001") == 4
    assert holding(moved / "mlflow") == holding(tmp_path / "other") == []
    assert contents(tmp_path / "other" / "mlflow" / "artifacts") == theirs


def test_files_that_survive_their_deletion_are_an_error(home, monkeypatch):
    log(home, "000001")
    with monkeypatch.context() as patch:
        patch.setattr("shutil.rmtree", lambda *arguments, **options: None)
        with pytest.raises(InputError, match="could not be deleted"):
            erase(home, "000001")
    assert (erase(home, "000001"), holding(home / "mlflow")) == (2, [])


@pytest.mark.slow
def test_a_server_loses_the_files_of_a_moved_home_and_says_what_only_gc_can_remove(home, tmp_path):
    (served := tmp_path / "server").mkdir()
    with mlflow_server(served) as address:
        for snapshot in ("000001", "000002", "000003"):
            last = log(home, snapshot, discovered=False)
        assert delete_runs("inn", {"000001"}, str(home), home / "mlflow") == 2
        home = home.rename(tmp_path / "moved")
        assert delete_runs("inn", {"000002"}, str(home), home / "mlflow") == 2
        client = MlflowClient(address)
        assert client.get_run(last).data.tags["whystars.report"].startswith(f"{home}/")
        assert holding(served / "files")
        assert erase(home, "000001", "000002", "000003") == 6
        assert (contents(served / "files"), champion(client)) == ({}, 0)

        run = log(home, "000003", "another")
        assert champion(client) == 4
        with pytest.raises(InputError, match=f"`mlflow gc --run-ids {run} "):
            erase(home, "000003")
        assert contents(served / "files") == {}
        gc = ["gc", "--run-ids", run, "--backend-store-uri", sqlite_uri(served / "db")]
        subprocess.run([sys.executable, "-m", "mlflow", *gc], check=True)
        assert erase(home, "000003") == 0
