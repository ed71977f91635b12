"""A namespace with the shipped role, and the servers that a run in pods needs."""

import json
import os
import secrets
import shutil
import socket
import socketserver
import subprocess
import sys
import threading
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from ipaddress import ip_address
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import urlopen

import pytest
import yaml

from benchmarks import servers

MANIFESTS = Path(__file__).parents[2] / "docker" / "kubernetes"
REQUIRED = {
    "KUBECONFIG": "the kubeconfig of a cluster that the tests may use",
    "WHYSTARS_TEST_IMAGE": "a task image built from this checkout",
    "WHYSTARS_TEST_ADDRESS": "an IP address of this machine that pods can reach",
}


@dataclass(frozen=True)
class Cluster:
    namespace: str

    def kubectl(self, *arguments, manifests=()):
        command = ["kubectl", "--namespace", self.namespace, *arguments]
        done = subprocess.run(command, input=yaml.safe_dump_all(manifests), capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def get(self, *arguments):
        return json.loads(self.kubectl("get", *arguments, "--output=json"))["items"]


def shipped(name):
    return list(yaml.safe_load_all((MANIFESTS / name).read_text()))


@pytest.fixture(scope="session")
def address():
    """Checked before anything starts. kubectl would otherwise act on whichever cluster was last in use."""
    if missing := [f"{name} to {meaning}" for name, meaning in REQUIRED.items() if not os.environ.get(name)]:
        pytest.exit(f"Set {'; '.join(missing)}. See docs/architecture.md.", 2)
    if not all(map(shutil.which, ["kubectl", "weed"])):
        pytest.exit("Put kubectl and SeaweedFS's weed on PATH. See docs/architecture.md.", 2)
    try:
        return ip_address(os.environ["WHYSTARS_TEST_ADDRESS"])
    except ValueError:
        pytest.exit(f"Set WHYSTARS_TEST_ADDRESS to {REQUIRED['WHYSTARS_TEST_ADDRESS']}.", 2)


@pytest.fixture(scope="session")
def cluster(address):
    """The objects in access.yaml, all moved into one new namespace."""
    cluster = Cluster(f"whystars-test-{secrets.token_hex(4)}")
    _, namespace, *objects = shipped("access.yaml")
    namespace["metadata"]["name"] = cluster.namespace
    if address.is_loopback:
        del namespace["metadata"]["labels"]  # The restricted standard forbids the host's network.
    for each in objects:
        for named in [each["metadata"], *each.get("subjects", [])]:
            named["namespace"] = cluster.namespace
    cluster.kubectl("create", "--filename=-", manifests=[namespace])
    try:
        cluster.kubectl("create", "--filename=-", manifests=objects)
        yield cluster
    finally:
        cluster.kubectl("delete", "namespace", cluster.namespace, "--timeout=120s")


@pytest.fixture(scope="session")
def scheduler_config(cluster, tmp_path_factory):
    """A kubeconfig with the rights of the scheduler's service account, and no others."""
    config = json.loads(cluster.kubectl("config", "view", "--minify", "--flatten", "--output=json"))
    token = cluster.kubectl("create", "token", "whystars-scheduler", "--duration=2h")
    config["users"][0]["user"] = {"token": token.strip()}
    path = tmp_path_factory.mktemp("scheduler") / "kubeconfig"
    path.write_text(json.dumps(config))
    return path


@pytest.fixture(scope="session")
def pod_settings(address, cluster, scheduler_config):
    """The shipped settings, for this cluster and with no GPU."""
    return yaml.safe_load(shipped("settings.yaml")[1]["data"]["pods.yaml"]) | {
        "image": os.environ["WHYSTARS_TEST_IMAGE"],
        "namespace": cluster.namespace,
        "in_cluster": False,
        "config_file": str(scheduler_config),
        "host_network": address.is_loopback,
        "gpus": 0,
        "cpu": "1",
        "memory": "2Gi",
        "env": {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"},
    }


@pytest.fixture(scope="session")
def shared_bucket(address, cluster, tmp_path_factory):
    """An S3 bucket for this process and for pods. It is on a network, so its key is random."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(servers.KEYS, "AWS_SECRET_ACCESS_KEY", secrets.token_hex(20))
        with servers.s3_server(tmp_path_factory.mktemp("s3")) as local, relay(address, local) as endpoint:
            variables = servers.KEYS | {"AWS_ENDPOINT_URL": endpoint, "AWS_EC2_METADATA_DISABLED": "true"}
            secret = {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "whystars-s3"}}
            cluster.kubectl("create", "--filename=-", manifests=[secret | {"stringData": variables}])
            for name, value in variables.items():
                patch.setenv(name, value)
            patch.setenv("XDG_STATE_HOME", str(tmp_path_factory.mktemp("state")))
            yield f"s3://{servers.BUCKET}"


@contextmanager
def relay(address, url):
    """Offers one loopback port at `address`. SeaweedFS's other ports check no keys, and stay on loopback."""

    def pump(source, sink):
        with suppress(OSError):
            while chunk := source.recv(1 << 16):
                sink.sendall(chunk)
            sink.shutdown(socket.SHUT_WR)

    class Handler(socketserver.BaseRequestHandler):
        def handle(self):
            with socket.create_connection(("127.0.0.1", urlsplit(url).port)) as server:
                threading.Thread(target=pump, args=(self.request, server), daemon=True).start()
                pump(server, self.request)

    with socketserver.ThreadingTCPServer((str(address), 0), Handler) as listener:
        listener.daemon_threads = True
        threading.Thread(target=listener.serve_forever, daemon=True).start()
        yield f"http://{address}:{listener.server_address[1]}"
        listener.shutdown()


@pytest.fixture(scope="session")
def mlflow_server(address, tmp_path_factory):
    """On loopback, since it has no login and only the scheduler's side talks to it."""
    folder = tmp_path_factory.mktemp("mlflow")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [sys.executable, "-m", "mlflow", "server", "--host=127.0.0.1", f"--port={port}", "--workers=1"]
    command += ["--backend-store-uri=sqlite:///mlflow.db"]
    env = os.environ | {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"}
    with (folder / "server.log").open("wb") as log:
        server = subprocess.Popen(command, cwd=folder, env=env, stdout=log, stderr=log, process_group=0)
    try:
        for _ in range(300):
            with suppress(OSError), urlopen(f"http://127.0.0.1:{port}/health"):
                break
            time.sleep(1)
        else:
            pytest.fail(f"MLflow did not start. See {folder / 'server.log'}")
        yield f"http://127.0.0.1:{port}"
    finally:
        os.killpg(server.pid, 9)
        server.wait()
