"""A pod's description, its order, and what is said when it fails. tests/cluster runs real ones."""

import json
import subprocess
import sys
from datetime import timedelta
from importlib import import_module
from pathlib import Path
from types import SimpleNamespace

import pytest
from kubernetes.client import ApiException

from causal_tasks.bundle import folder
from causal_tasks.errors import InputError
from causal_tasks.runners.orders import Order, placed, reply_to
from causal_tasks.study import load_pack


@pytest.fixture
def pods(monkeypatch):
    monkeypatch.syspath_prepend(folder("plugins"))
    return import_module("whystars_pods")


@pytest.fixture
def settings(pods, tmp_path, monkeypatch):
    def load(text, home="s3://bucket/home"):
        (tmp_path / "pods.yaml").write_text(text)
        monkeypatch.setenv("WHYSTARS_PODS", str(tmp_path / "pods.yaml"))
        return pods.load_pods(home)

    return load


@pytest.fixture
def order_of(job_of, by_review):
    aspects = [each for each in load_pack("schools") if each.name == "administration"]

    def make(stage, **settings):
        job = job_of(by_review.reviews[:1200], aspects=aspects, **settings)
        return Order(stage=stage, study=job.study, snapshot=job.snapshot.id), job.store

    return make


def test_a_gpu_pod_is_limited_unprivileged_and_names_its_secrets(pods, settings):
    given = settings("image: hub:5000/whystars:1\ncpu: 4\nsecrets: [s3]\nenv: {HF_HUB_OFFLINE: 1}")
    spec = pods.manifest(given, "train", "ab", "s3://bucket/$(KEY)", timedelta(hours=1))["spec"]
    (container,) = spec["containers"]
    assert container["resources"]["limits"]["nvidia.com/gpu"] == "1"
    assert container["resources"]["requests"] == {"cpu": "4", "memory": "8Gi", "nvidia.com/gpu": "1"}
    env = {each["name"]: each["value"] for each in container["env"]}
    assert env["WHYSTARS_REQUIRE_GPU"] == env["HF_HUB_OFFLINE"] == "1"
    assert container["envFrom"] == [{"secretRef": {"name": "s3"}}]
    assert container["command"] + container["args"] == [
        "whystars",
        "order",
        "ab",
        "--home",
        "s3://bucket/$$(KEY)",
    ]
    assert (spec["securityContext"]["runAsUser"], spec["activeDeadlineSeconds"]) == (10001, 3600)
    assert spec["tolerations"][0]["key"] == "nvidia.com/gpu"


def test_a_cpu_pod_asks_nothing_of_a_gpu(pods, settings):
    described = pods.manifest(settings("image: a:1\ngpus: 0"), "train", "ab", "s3://b", timedelta(hours=1))
    assert "gpu" not in json.dumps(described).lower()


@pytest.mark.parametrize(
    ("text", "home", "cause"),
    [
        ("image: whystars", "s3://b", "not pinned"),
        ("image: whystars:latest", "s3://b", "not pinned"),
        ("image: hub:5000/whystars", "s3://b", "not pinned"),
        ("image: a:1\ngpu: 2", "s3://b", "Did you mean 'gpus'"),
        ("image: a:1", "/srv/home", "Set WHYSTARS_HOME to s3://"),
    ],
)
def test_bad_settings_are_refused_with_their_cause(settings, text, home, cause):
    with pytest.raises(InputError, match=cause):
        settings(text, home)


def pod(code=None, message=None, reason=None, deleted=None):
    ended = code and SimpleNamespace(exit_code=code, message=message, reason="Error")
    containers = [SimpleNamespace(state=SimpleNamespace(terminated=ended))]
    status = SimpleNamespace(reason=reason, message=message, container_statuses=containers)
    return SimpleNamespace(metadata=SimpleNamespace(deletion_timestamp=deleted), status=status)


@pytest.mark.parametrize(
    ("ended", "first", "cause", "retried"),
    [
        (pod(2, "progress\nwhystars: No such bucket."), None, "No such bucket.", False),
        (pod(137), None, "out of memory at 8Gi", True),
        (pod(137, deleted="now"), None, "deleted", True),
        (pod(), ApiException(status=404), "deleted", True),
        (pod(137, "The node is low on disk.", "Evicted"), None, "low on disk", True),
        (pod(75, "whystars: S3 is down."), None, "S3 is down.", True),
        (pod(), RuntimeError("The image cannot be pulled."), "cannot be pulled", True),
        (None, ApiException(status=403, reason="Forbidden"), "Forbidden", True),
    ],
)
def test_a_failed_pod_shows_its_real_cause(pods, ended, first, cause, retried):
    masking = RuntimeError("Pod returned a failure.")
    masking.__context__ = first
    found = pods.cause_of(ended, masking, "8Gi")
    assert cause in str(found)
    assert isinstance(found, InputError) != retried


def test_an_order_gives_what_the_stage_gives_here_and_leaves_nothing_behind(order_of, whystars):
    order, store = order_of("plan", revision="again", alpha=2, window={"start": "1990-01-01"})
    with placed(order, store, "task") as id:
        assert reply_to(id, store) is None
        assert whystars("order", id, "--home", store.url()).code == 0
        assert reply_to(id, store) == order.run(store)
    assert store.keys("orders") == []
    assert "There is no order" in whystars("order", id, "--home", store.url()).err


def test_an_image_of_other_code_refuses_the_order(order_of, whystars, monkeypatch):
    order, store = order_of("plan")
    with placed(order, store, "task") as id:
        monkeypatch.setattr("causal_tasks.runners.orders.build", lambda: "other")
        assert whystars("order", id, "--home", store.url()).code == 2
        with pytest.raises(InputError, match="same source"):
            reply_to(id, store)


LOCAL_STAGES = """
import sys, runpy
runpy.run_path(sys.argv[1])
from causal_tasks.runners.orders import Order
from causal_tasks.stages.graph import STAGES
from causal_tasks.store import open_store
order, store = Order.model_validate_json(sys.argv[2]), open_store(sys.argv[3])
for stage in (*(name for name, stage in STAGES.items() if stage.needs and not stage.torch), "plan"):
    result = order.model_copy(update={"stage": stage}).run(store)
assert result["done"]
"""


def test_the_other_stages_need_no_torch_once_the_torch_stages_have_finished(order_of, tiny_encoder):
    order, store = order_of("train", model="frozen", encoder=tiny_encoder, sentiment="lexicon")
    assert order.run(store)["aspects"][0]["reason"] is None
    for stage in ("refit", "explain"):
        order.model_copy(update={"stage": stage}).run(store)
    blocker = Path(__file__).with_name("without_torch.py")
    command = [sys.executable, "-c", LOCAL_STAGES, blocker, order.model_dump_json(), store.url()]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
