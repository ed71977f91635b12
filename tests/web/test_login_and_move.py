"""The real servers: who gets in, and what they do once the project's folder is renamed."""

import json
import time
from contextlib import suppress

import httpx
import pandas as pd
import pytest

from tests.web.running import PATIENCE_SECONDS, whystars_up

pytestmark = pytest.mark.slow

DAG = "whystars_schools"


def mlflow(up, path, password, /, **query):
    login = password and (up.printed["user"], password)
    return httpx.get(up.printed["mlflow"] + path, params=query, auth=login, timeout=120, trust_env=False)


def report_of(up, run, password):
    return mlflow(up, "/get-artifact", password, run_uuid=run, path="report.html")


def runs_in(project):
    return [file.parts[-3] for file in project.glob(".whystars/mlflow/artifacts/*/artifacts/report.html")]


def log_in_after_the_restart(up, file):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while time.monotonic() < deadline:
        time.sleep(1)
        with suppress(OSError, ValueError, httpx.HTTPError):
            password = json.loads(file.read_text())["admin"]
            mlflow(up, "/", password).raise_for_status()
            up.log_in(password)
            return password
    raise TimeoutError("The servers did not come back")


def test_a_new_password_ends_old_logins_and_a_renamed_project_carries_on(released_project, tmp_path):
    with (released_project / "study.yaml").open("a") as study:
        study.write("schedule: null\n")
    run, _ = runs_in(released_project)
    with whystars_up(released_project) as up:
        old, token = up.printed["password"], dict(up.api.headers)
        assert report_of(up, run, old).text.lower().startswith("<!doctype html")
        for wrong in (None, "password", "password1234"):
            assert report_of(up, run, wrong).status_code == 401
            for path in ("/", "/api/2.0/mlflow/runs/get", "/ajax-api/2.0/mlflow/runs/get", "/graphql"):
                assert mlflow(up, path, wrong, run_id=run).status_code == 401
        assert not [each for each in up.process.children(recursive=True) if old in " ".join(each.cmdline())]

        (file := released_project / ".whystars/servers/password.json").unlink()
        new = log_in_after_the_restart(up, file)
        assert [report_of(up, run, each).status_code for each in (old, new)] == [401, 200]
        assert up.api.get("/dags", headers=token).status_code in (401, 403)
        up.api.post("/variables", json={"key": "kept", "value": "yes"}).raise_for_status()

    moved = released_project.rename(tmp_path / "renamed")
    pd.read_csv(moved / "all.csv")[400:].to_csv(moved / "export.csv", index=False)
    with whystars_up(moved) as up:
        assert (up.printed["password"], up.get("/variables/kept")["value"]) == (new, "yes")
        up.api.post(f"/dags/{DAG}/dagRuns", json={"logical_date": None}).raise_for_status()
        assert up.finished_run(DAG, 1)["state"] == "success"
        assert [report_of(up, each, new).status_code for each in runs_in(moved)] == [200] * 3
    assert not released_project.exists()
    assert not [log for log in moved.rglob("*.log") if new in log.read_text()]
