import os
import pickle
import socket
import subprocess
import sys
from dataclasses import replace

import pytest

from causal_tasks.errors import InputError
from causal_tasks.results.analysis import Analysis
from causal_tasks.results.effect import Effect, Estimate
from causal_tasks.tracking import log_analysis, run_url, sqlite_uri

SERVICE = Effect(
    "service",
    "ok",
    estimate=1.25,
    estimators={"q_only": Estimate(1.5)},
    diagnostics={"overlap": 0.3},
    training={"validation_loss": [0.9, 0.7, 0.6]},
)
ANALYSIS = Analysis(
    study="bistros",
    snapshot="snap1",
    key="key1",
    version="1",
    design="review",
    model="words",
    question="What moves it?",
    effects=[SERVICE, Effect("parking", "not_estimable", reason="Too few.")],
    reviews={"total": 60},
    settings={"alpha": 0.5, "covariates": ["cuisine"]},
)


@pytest.fixture(autouse=True)
def _no_server(monkeypatch):
    monkeypatch.delenv("MLFLOW_TRACKING_URI", raising=False)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("tracking") / "my home #1? 100%41 é'"


@pytest.fixture
def analysis(request):
    """Each test has a study of its own, and they share one database."""
    return replace(ANALYSIS, study=request.node.name)


@pytest.fixture
def files(tmp_path):
    (tmp_path / "page").write_text("<p>Report</p>")
    return {"report.html": tmp_path / "page"}


def client_of(folder):
    from mlflow import MlflowClient

    return MlflowClient(sqlite_uri(folder / "mlflow.db"))


def runs_of(folder, analysis, aspect=None):
    """The results' runs, or with `aspect` their children."""
    client = client_of(folder)
    runs = client.search_runs([client.get_experiment_by_name(f"whystars_{analysis.study}").experiment_id])
    return [run for run in runs if run.data.tags.get("whystars.aspect") == aspect]


def test_a_run_holds_settings_figures_and_files(analysis, files, folder):
    run_id = log_analysis(analysis, files, folder)
    (run,) = runs_of(folder, analysis)
    assert (run.info.run_id, run.info.status) == (run_id, "FINISHED")
    assert run.data.params == {
        "alpha": "0.5",
        "covariates": '["cuisine"]',
        "design": "review",
        "model": "words",
        "snapshot": "snap1",
    }
    assert run.data.metrics == {"service/estimate": 1.25, "reviews_total": 60}
    (service,), (parking,) = (runs_of(folder, analysis, name) for name in ("service", "parking"))
    expected = {"estimate": 1.25, "estimators/q_only/estimate": 1.5, "overlap": 0.3, "estimable": 1}
    assert service.data.metrics.items() >= expected.items()
    assert service.data.params == run.data.params | {"aspect": "service"}
    assert service.data.tags["mlflow.parentRunId"] == run_id
    assert parking.data.metrics["estimable"] == 0
    assert "estimate" not in parking.data.metrics
    assert (folder / "artifacts" / run_id / "artifacts" / "report.html").read_text() == "<p>Report</p>"
    assert list(folder.parent.iterdir()) == [folder]


def test_only_a_new_snapshot_or_key_makes_a_new_run(analysis, files, folder):
    versions = [analysis, analysis, replace(analysis, key="key2"), replace(analysis, snapshot="snap2")]
    first, again, *_ = (log_analysis(each, files, folder) for each in versions)
    assert first == again
    assert len(runs_of(folder, analysis)) == 3


def test_a_half_logged_run_is_completed_with_no_point_twice(analysis, files, folder, tmp_path):
    with pytest.raises(InputError, match="No such file"):
        log_analysis(analysis, {"report.html": tmp_path / "missing"}, folder)
    (half,) = runs_of(folder, analysis)
    assert half.info.status != "FINISHED"

    run_id = log_analysis(analysis, files, folder)
    client = client_of(folder)
    assert (run_id, client.get_run(run_id).info.status) == (half.info.run_id, "FINISHED")
    assert [each.path for each in client.list_artifacts(run_id)] == ["report.html"]
    (child,) = runs_of(folder, analysis, "service")
    curve = client.get_metric_history(child.info.run_id, "training/validation_loss")
    assert sorted((point.step, point.value) for point in curve) == [(0, 0.9), (1, 0.7), (2, 0.6)]


def test_aspects_with_names_that_mlflow_refuses_stay_apart(analysis, files, folder):
    names = ["a=b", "a@b", "a_b", "..", "/", " a_b ", "é" * 200, "é" * 199]
    effects = [replace(SERVICE, aspect=name, estimate=number) for number, name in enumerate(names)]
    log_analysis(replace(analysis, effects=effects, settings={"segments": names * 50}), files, folder)
    metrics = runs_of(folder, analysis)[0].data.metrics
    estimates = [value for name, value in metrics.items() if name.split("/")[1:] == ["estimate"]]
    assert sorted(estimates) == list(range(len(names)))


def test_deleting_the_experiment_does_not_stop_later_nights(analysis, files, folder):
    log_analysis(analysis, files, folder)
    client_of(folder).delete_experiment(runs_of(folder, analysis)[0].info.experiment_id)
    run_id = log_analysis(replace(analysis, snapshot="snap2"), files, folder)
    assert run_id in [run.info.run_id for run in runs_of(folder, analysis)]


def test_the_tracking_uri_is_used_when_set(analysis, files, folder, tmp_path, monkeypatch):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", sqlite_uri(folder / "mlflow.db"))
    run_id = log_analysis(analysis, files, tmp_path)
    assert runs_of(folder, analysis)[0].info.run_id == run_id
    assert not (tmp_path / "mlflow.db").exists()
    assert list(tmp_path.glob("artifacts/*/artifacts/report.html"))


def test_a_server_that_is_down_is_named_without_its_password(analysis, files, tmp_path, monkeypatch):
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        monkeypatch.setenv("MLFLOW_TRACKING_URI", f"http://me:hush@127.0.0.1:{reserved.getsockname()[1]}")
        monkeypatch.setenv("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "0")
        with pytest.raises(InputError, match="MLFLOW_TRACKING_URI") as caught:
            log_analysis(analysis, files, tmp_path)
    assert "hush" not in str(caught.value)
    assert isinstance(caught.value, ConnectionError)


def test_a_link_needs_a_web_address_and_holds_no_password(monkeypatch):
    monkeypatch.delenv("WHYSTARS_MLFLOW_URL", raising=False)
    monkeypatch.setenv("MLFLOW_TRACKING_URI", "postgresql://me:hush@db/mlflow")
    assert run_url("abc", "1") is None
    monkeypatch.setenv("MLFLOW_TRACKING_URI", "http://me:hush@mlflow:5000/")
    assert run_url("abc", "1") == "http://mlflow:5000/#/experiments/1/runs/abc"
    monkeypatch.setenv("WHYSTARS_MLFLOW_URL", "https://example.org/mlflow")
    assert run_url("abc", "1") == "https://example.org/mlflow/#/experiments/1/runs/abc"


def test_two_first_runs_at_once_make_one_run_in_silence(analysis, files, tmp_path):
    (tmp_path / "arguments").write_bytes(pickle.dumps((analysis, files, tmp_path / "home")))
    (work := tmp_path / "work").mkdir()
    script = (
        "import pickle; from causal_tasks.tracking import log_analysis;"
        "log_analysis(*pickle.load(open('../arguments', 'rb')))"
    )
    env = {name: value for name, value in os.environ.items() if not name.startswith("MLFLOW_")}
    command = [sys.executable, "-c", script]
    both = [
        subprocess.Popen(command, cwd=work, env=env, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        for _ in range(2)
    ]
    assert [(each.communicate()[0], each.returncode) for each in both] == [(b"", 0)] * 2
    assert len(runs_of(tmp_path / "home", analysis)) == 1
    assert not list(work.iterdir())
