"""The real DAG, with its heavy stages in pods of the task image, under the shipped role."""

import os
import subprocess
import sys
import time
from dataclasses import dataclass

import pytest
import yaml

from causal_tasks.bundle import folder
from causal_tasks.home.reports import published
from causal_tasks.simulate.schools import simulate_schools
from causal_tasks.store import open_store
from causal_tasks.study import load_pack, load_study

pytestmark = pytest.mark.cluster

NUMBERS = ("n_treated", "n_control", "naive", "estimate", "std_error", "ci_low", "ci_high")
ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
RUN_SECONDS = 1200


@dataclass
class Night:
    home: str
    code: int
    output: str
    pods: list


def stage_of(pod):
    return pod["metadata"]["labels"]["whystars/stage"]


def numbers(home, study):
    (effect,) = published(open_store(home), load_study(study).name).effects
    return {name: getattr(effect, name) for name in NUMBERS}


@pytest.fixture(scope="module")
def study(address, tmp_path_factory):
    place = tmp_path_factory.mktemp("study")
    simulate_schools(80, level="review").reviews.to_csv(place / "reviews.csv", index=False)
    aspects = [each.model_dump(mode="json") for each in load_pack("schools") if each.name == "administration"]
    settings = {"sources": [{"file": "reviews.csv"}], "sentiment": "lexicon", "aspects": aspects}
    (place / "schools.yaml").write_text(yaml.safe_dump(settings))
    return place / "schools.yaml"


@pytest.fixture(scope="module")
def local_numbers(study):
    home = study.with_name("local")
    command = [sys.executable, "-m", "causal_tasks", "run", study, "--home", home]
    done = subprocess.run(command, env=os.environ | ONE_THREAD, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    found = numbers(home, study)
    assert None not in found.values()
    return pytest.approx(found, abs=1e-6)


@pytest.fixture(scope="module")
def run_night(study, cluster, scheduler_config, pod_settings, shared_bucket, mlflow_server):
    """Runs the DAG into a new home. `watch(home, pod)` is called for every running pod, until the end."""

    def run(name, *options, watch=lambda home, pod: None, **settings):
        home, pods, log = f"{shared_bucket}/{name}", study.with_name(f"{name}.yml"), study.with_name(name)
        pods.write_text(yaml.safe_dump(pod_settings | settings))
        env = os.environ | ONE_THREAD | {"KUBECONFIG": str(scheduler_config)}
        env |= {"WHYSTARS_PODS": str(pods), "MLFLOW_TRACKING_URI": mlflow_server}
        command = [sys.executable, folder("dags") / "run_once.py", study, "--home", home, *options]
        earlier, seen = {pod["metadata"]["uid"] for pod in cluster.get("pods")}, {}
        deadline = time.monotonic() + RUN_SECONDS
        with log.open("w") as file:
            dag = subprocess.Popen(command, env=env, stdout=file, stderr=file)
        try:
            while dag.poll() is None:
                assert time.monotonic() < deadline, log.read_text()
                for pod in cluster.get("pods"):
                    if (uid := pod["metadata"]["uid"]) not in earlier:
                        seen[uid] = pod
                        if pod["status"]["phase"] == "Running":
                            watch(home, pod)
                time.sleep(0.5)
        finally:
            dag.kill()
            dag.wait()
        return Night(home, dag.returncode, log.read_text(), list(seen.values()))

    return run


@pytest.fixture(scope="module")
def night(run_night):
    night = run_night("undisturbed")
    assert night.code == 0, night.output
    return night


def test_pods_give_the_same_numbers_as_a_local_run(night, study, local_numbers):
    assert {"encode", "train", "refit", "explain"} <= set(map(stage_of, night.pods))
    assert numbers(night.home, study) == local_numbers


def test_the_mlflow_server_has_the_estimate(night, study, mlflow_server):
    from mlflow import MlflowClient

    client = MlflowClient(mlflow_server)
    runs = client.search_runs([client.get_experiment_by_name("whystars_schools").experiment_id])
    logged = [run.data.metrics.get("administration/estimate") for run in runs]
    assert pytest.approx(numbers(night.home, study)["estimate"]) in logged


def test_no_pod_shows_the_s3_key_or_gets_a_token(night):
    for pod in night.pods:
        assert os.environ["AWS_SECRET_ACCESS_KEY"] not in str(pod)
        assert "serviceAccountToken" not in str(pod["spec"].get("volumes"))


def test_the_role_reaches_no_secret_no_shell_and_no_other_namespace(cluster, scheduler_config):
    def can(*request, namespace=cluster.namespace):
        command = ["kubectl", "--kubeconfig", scheduler_config, "-n", namespace, "auth", "can-i", *request]
        return subprocess.run(command, capture_output=True, text=True).stdout.split()[0]

    assert can("create", "pods") == "yes"
    assert can("create", "pods", namespace="default") == "no"
    assert can("create", "pods", "--subresource=exec") == can("get", "secrets") == "no"


def test_deleting_a_training_pod_ends_in_the_same_result(run_night, cluster, study, local_numbers):
    deleted = []

    def delete_once_training(home, pod):
        if stage_of(pod) == "train" and not deleted:
            keys = [entry.key for entry in open_store(home).entries("") if "/train/" in entry.key]
            if keys:  # The pod has claimed its work.
                assert not any(key.endswith("manifest.json") for key in keys), "it had already finished"
                cluster.kubectl("delete", "pod", pod["metadata"]["name"], "--now", "--wait=false")
                deleted.append(pod)

    night = run_night("disturbed", "--retries", "1", watch=delete_once_training)
    assert night.code == 0, night.output
    assert len(deleted) == 1
    assert list(map(stage_of, night.pods)).count("train") == 2
    assert numbers(night.home, study) == local_numbers


def test_a_pod_that_was_given_a_gpu_and_finds_none_fails_clearly(run_night, cluster, study):
    if not any(node["status"]["allocatable"].get("nvidia.com/gpu") for node in cluster.get("nodes")):
        pytest.skip("No node offers nvidia.com/gpu, so the pod would never start.")
    night = run_night("blind", "--retries", "1", gpus=1, env={"CUDA_VISIBLE_DEVICES": "-1"})
    assert night.code == 1
    assert "CUDA" in night.output
    assert "Traceback" not in night.output
    (pod,) = night.pods  # Another try would find none either.
    assert pod["spec"]["containers"][0]["resources"]["limits"]["nvidia.com/gpu"] == "1"
    assert published(open_store(night.home), load_study(study).name) is None
