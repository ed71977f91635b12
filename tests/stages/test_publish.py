import json
import os
import socket
import subprocess
import sys
import time
from contextlib import contextmanager

import pandas as pd
import pytest

from causal_tasks.errors import InputError
from causal_tasks.home.reports import pointer_of, published, queued
from causal_tasks.runners.local import run
from causal_tasks.snapshots.ingest import ingest
from causal_tasks.stages.job import Job
from causal_tasks.stages.publish import publish
from causal_tasks.store import open_store
from causal_tasks.study import build_study
from causal_tasks.tracking import TrackingUnavailable, sqlite_uri
from causal_tasks.tracking.compare import compare
from causal_tasks.upkeep.prune import DAY, prune
from tests.tracking.server import mlflow_server

ASPECT = {"name": "teaching", "keywords": ["teacher", "teaching", "lesson"]}
NAME = "whystars_school_review_teaching"
SCRIPT = """
import sys, mlflow, pandas
from causal_tasks.runners.single import run_stage
from causal_tasks.store import open_store
from causal_tasks.study import Study
run_stage("publish", Study.model_validate_json(sys.argv[1]), open_store(sys.argv[2]))
assert "torch" not in sys.modules
model = mlflow.pyfunc.load_model(sys.argv[3])
print(model.predict(pandas.DataFrame({"text": ["Lunch is good."]})).to_json(orient="records"))
"""


def study_of(name, **settings):
    return build_study({"name": name, "model": "words", "aspects": [ASPECT], **settings})


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    return open_store(tmp_path_factory.mktemp("publish") / "my home #1? 100%41")


@pytest.fixture(scope="module")
def night(store, by_review):
    def make(study, reviews):
        return Job(study, store, ingest(study, store, by_review.reviews[:reviews]).snapshot)

    return make


def client_of(store):
    from mlflow import MlflowClient

    return MlflowClient(os.environ.get("MLFLOW_TRACKING_URI") or sqlite_uri(store.local("mlflow/mlflow.db")))


def versions(store, name=NAME):
    return sorted(
        client_of(store).search_model_versions(f"name = '{name}'"), key=lambda each: int(each.version)
    )


def champion(store, name=NAME):
    return int(client_of(store).get_registered_model(name).aliases.get("champion", 0))


@contextmanager
def mlflow_down():
    with socket.socket() as reserved, pytest.MonkeyPatch.context() as patch:
        reserved.bind(("127.0.0.1", 0))
        patch.setenv("MLFLOW_TRACKING_URI", f"http://127.0.0.1:{reserved.getsockname()[1]}")
        patch.setenv("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "0")
        yield


def test_trials_retries_backfills_and_prune_all_leave_the_champion_alone(
    store, night, by_review, monkeypatch, tmp_path
):
    import mlflow

    study = study_of("school")
    early, job = night(study, 1400), night(study, 1500)
    trial = publish(job, trial=True)
    assert (pointer_of(store, study.name), champion(store)) == (None, 0)
    assert client_of(store).get_run(trial["mlflow_run"]).data.tags["whystars.trial"] == "true"

    assert publish(job) == publish(job) == trial
    assert (len(versions(store)), champion(store)) == (1, 1)
    child = client_of(store).get_run(versions(store)[0].run_id)
    assert child.data.tags["whystars.trial"] == "false"
    assert child.data.metrics["estimate"] == published(store, study.name).effects[0].estimate
    assert [each.dataset.digest for each in child.inputs.dataset_inputs] == [job.snapshot.digest[:32]]
    logged = b"".join(store.read(key) for key in store.keys("mlflow"))
    assert not [text for text in by_review.reviews["text"][:20] if text[:30].encode() in logged]
    assert not [key for key in store.keys("mlflow") if key.endswith((".pkl", ".pickle", ".pt"))]

    publish(early)
    assert (pointer_of(store, study.name)["snapshot"], champion(store)) == (job.snapshot.id, 1)
    assert "whystars.champion" not in versions(store)[1].tags

    publish(night(study, 1600), trial=True)
    last = night(study, 1700)
    with monkeypatch.context() as patch:
        patch.setattr("causal_tasks.tracking.champion.MIN_SHARED_ARM", 10**6)
        publish(last)
    assert prune(study, store, keep_last=1, now=time.time() + 40 * DAY).runs == 4
    assert [int(each.version) for each in versions(store)] == [1, 4]

    monkeypatch.setenv("MLFLOW_TRACKING_URI", sqlite_uri(store.local("mlflow/mlflow.db")))
    # MLflow cannot read a model in place from a folder with a # in its name.
    model = mlflow.pyfunc.load_model(f"models:/{NAME}@champion", dst_path=str(tmp_path))
    scored = model.predict(pd.DataFrame({"text": ["Fine."]}))
    assert 1 < scored["outcome_if_untreated"][0] < scored["outcome_if_treated"][0] < 5
    # The same cohort under another setting: the pruned champion can still be met on its own units.
    publish(Job(study_of("school", headline="calibrated"), store, last.snapshot))
    assert "against" in versions(store)[-1].tags["whystars.champion"]


def test_what_mlflow_missed_outlives_prune_and_is_logged_in_order(store, night, by_review):
    study, name = study_of("outage"), "whystars_outage_review_teaching"
    with mlflow_down():
        first = run(study, store, by_review.reviews[:1400])
        second = night(study, 1500)
        for _ in range(2):
            with pytest.raises(ConnectionError):
                publish(second)
        assert (published(store, study.name).snapshot, len(queued(store, study.name))) == (
            second.snapshot.id,
            2,
        )
        with pytest.raises(TrackingUnavailable):
            prune(study, store, keep_last=1, now=time.time() + 40 * DAY)

    publish(Job(study_of("outage", seed=1), store, second.snapshot), trial=True)
    logged = versions(store, name)
    assert [each.tags["whystars.snapshot"] for each in logged] == [first.snapshot, *[second.snapshot.id] * 2]
    decisions = [each.tags.get("whystars.champion") for each in logged]
    assert "no champion" in decisions[0]
    assert champion(store, name) == (2 if decisions[1].startswith("Promoted") else 1)
    assert (decisions[2], queued(store, study.name)) == (None, {})


def test_compare_shows_results_in_the_order_asked_and_what_differs(store, night, whystars, tmp_path):
    study = study_of("pair")
    job = night(study, 1400)
    publish(job)
    with pytest.raises(InputError, match="one result"):
        compare(store, "pair")
    first = published(store, study.name)
    later = night(study_of("pair", seed=1), 1500)
    publish(later)

    home = ("pair.csv", "--home", store.local())
    found = whystars("compare", *home, "--json").json
    assert found["settings"] == {"seed": [0, 1]}
    (aspect,) = found["aspects"]
    effect = first.effects[0]
    assert [row["estimate"] for row in aspect["rows"]] == [
        effect.estimate,
        published(store, study.name).effects[0].estimate,
    ]
    assert 0.8 < aspect["shared_units"] / (effect.n_treated + effect.n_control) <= 1
    assert all(0 < row["shared_rmse"] < 2 for row in aspect["rows"])
    swapped = whystars("compare", "pair.csv", "words", f"{job.snapshot.id}:words", *home[1:]).out
    assert swapped.startswith(f"1: snapshot {later.snapshot.id}")
    assert "seed: 1 | 0" in swapped
    for names, message in [(["frozen", "words"], "No result matches 'frozen'"), (["words"], "only one")]:
        refused = whystars("compare", "pair.csv", *names, *home[1:])
        assert (refused.code, message in refused.err) == (2, True)


@pytest.fixture
def server(tmp_path):
    with mlflow_server(tmp_path) as address:
        yield address


@pytest.mark.slow
def test_a_scheduler_without_torch_publishes_to_a_server_that_serves_the_champion(
    store, night, server, tiny_encoder, tmp_path
):
    study = study_of("served", model="frozen", encoder=tiny_encoder, sentiment="lexicon")
    job, name = night(study, 1500), "whystars_served_review_teaching"
    with mlflow_down(), pytest.raises(TrackingUnavailable):
        publish(job)
    arguments = [study.model_dump_json(), str(store.local()), f"models:/{name}@champion"]
    done = subprocess.run(
        [sys.executable, "-c", SCRIPT, *arguments], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    (scored,) = json.loads(done.stdout)
    assert 0 < scored["propensity"] < 1 < scored["outcome_if_untreated"] < scored["outcome_if_treated"]

    assert publish(job)["mlflow_url"].startswith(f"{server}/#/experiments/")
    publish(Job(study.model_copy(update={"headline": "calibrated"}), store, job.snapshot))
    assert (len(versions(store, name)), champion(store, name)) == (2, 2)
