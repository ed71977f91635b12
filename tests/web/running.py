"""A real `whystars up` for the slow tests, which also checks what it listens on and leaves behind."""

import json
import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass

import httpx
import psutil

PATIENCE_SECONDS = 1200


@dataclass
class Up:
    """`printed` is the command's JSON document, and `api` a client of Airflow's API that has logged in."""

    printed: dict
    api: httpx.Client
    process: psutil.Process

    def log_in(self, password):
        login = {"username": self.printed["user"], "password": password}
        reply = self.api.post(f"{self.printed['airflow']}/auth/token", json=login).raise_for_status()
        self.api.headers["Authorization"] = f"Bearer {reply.json()['access_token']}"

    def get(self, path, **query):
        return self.api.get(path, params=query).raise_for_status().json()

    def finished_run(self, dag, number):
        """Waits for the DAG's nth run to end, and returns it with its tasks."""
        deadline = time.monotonic() + PATIENCE_SECONDS
        while time.monotonic() < deadline:
            runs = self.get(f"/dags/{dag}/dagRuns", order_by="id")["dag_runs"]
            if len(runs) >= number and (run := runs[number - 1])["state"] in ("success", "failed"):
                tasks = self.get(f"/dags/{dag}/dagRuns/{run['dag_run_id']}/taskInstances", limit=100)
                return run | {"tasks": tasks["task_instances"]}
            time.sleep(2)
        raise TimeoutError(f"Run {number} of {dag} did not end")


def free_ports(count):
    with ExitStack() as held:
        servers = [held.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)]
        return [server.getsockname()[1] for server in servers]


@contextmanager
def whystars_up(folder, *arguments, stop_with=signal.SIGINT, **environment):
    port, mlflow_port = free_ports(2)
    command = [sys.executable, "-m", "causal_tasks", "up", "--json", *arguments]
    command += ["--port", str(port), "--mlflow-port", str(mlflow_port)]
    env = os.environ | environment
    with subprocess.Popen(command, cwd=folder, env=env, stdout=subprocess.PIPE, text=True) as process:
        try:
            printed = json.loads(_read(process))
            with httpx.Client(base_url=f"{printed['airflow']}/api/v2", timeout=120, trust_env=False) as api:
                up = Up(printed, api, psutil.Process(process.pid))
                up.log_in(printed["password"])
                yield up
            family = up.process.children(recursive=True)
            assert _listening(family) == {("127.0.0.1", port), ("127.0.0.1", mlflow_port)}
        finally:
            process.send_signal(stop_with)
    assert process.returncode == 0
    assert not [each for each in family if each.is_running() and each.status() != psutil.STATUS_ZOMBIE]


def _read(process):
    """The document, which ends long before the output does."""
    text = ""
    for line in process.stdout:
        text += line
        if line == "}\n":
            return text
    raise AssertionError("`whystars up` ended before it was ready")


def _listening(processes):
    found = set()
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            found |= {tuple(each.laddr) for each in process.net_connections() if each.status == "LISTEN"}
    return found
