"""A real MLflow server on loopback, for the slow tests."""

import os
import subprocess
import sys
import time
from contextlib import contextmanager, suppress

import pytest
import requests

from causal_tasks.tracking import sqlite_uri
from tests.web.running import free_ports


@contextmanager
def running(command, folder, environment, port):
    address = f"http://127.0.0.1:{port}"
    with subprocess.Popen(command, cwd=folder, env=environment, start_new_session=True) as process:
        try:
            for _ in range(480):
                assert process.poll() is None
                with suppress(requests.ConnectionError):
                    if requests.get(f"{address}/health", timeout=30).ok:
                        break
                time.sleep(0.5)
            yield address
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, 15)


@contextmanager
def mlflow_server(folder):
    """MLFLOW_TRACKING_URI names it. Its database is `db` in `folder`, and its artifacts are in `files`."""
    (port,) = free_ports(1)
    command = [sys.executable, "-m", "mlflow", "server", "--host=127.0.0.1", f"--port={port}", "--workers=1"]
    command += [f"--backend-store-uri={sqlite_uri(folder / 'db')}", f"--artifacts-destination={folder}/files"]
    environment = os.environ | {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"}
    with running(command, folder, environment, port) as address, pytest.MonkeyPatch.context() as patch:
        patch.setenv("MLFLOW_TRACKING_URI", address)
        yield address
