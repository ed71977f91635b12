"""Start Airflow and MLflow as child processes, and wait until they are ready for a person."""

import json
import logging
import socket
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from http.client import HTTPException
from typing import Any
from urllib.request import ProxyHandler, Request, build_opener

from filelock import FileLock, Timeout

from causal_tasks.errors import InputError
from causal_tasks.home.paths import MLFLOW
from causal_tasks.tracking.client import connected
from causal_tasks.web.login import USER, mlflow_login
from causal_tasks.web.processes import Children
from causal_tasks.web.settings import HOST, Settings, follow_airflow

START_SECONDS = 600

log = logging.getLogger(__name__)


@contextmanager
def serving(settings: Settings, password: str) -> Iterator[Children]:
    """Whatever ends the block, every process that was started ends with it."""
    follow_airflow(settings.folder)
    with Children(settings.folder, settings.environment()) as children:
        log.info("Preparing the databases. Logs are in %s", settings.folder)
        children.start("migration", ["airflow", "db", "migrate"])
        children.start("mlflow-server", _mlflow_command(settings), **mlflow_login(settings.folder, password))
        remedy = "Check that --database names a PostgreSQL database that is up." if settings.database else ""
        _wait("Airflow's database", settings, lambda: children.finished("migration", remedy))

        log.info("Starting Airflow and MLflow")
        children.start("api-server", ["airflow", "api-server"])
        # The log server would listen on every interface. With one machine, logs are read from disk.
        children.start("scheduler", ["airflow", "scheduler", "--skip-serve-logs"])
        children.start("dag-processor", ["airflow", "dag-processor"])

        def answers(ready: Callable[[], bool]) -> bool:
            children.check()
            try:
                return ready()
            except (OSError, HTTPException):
                return False

        _wait("MLflow", settings, lambda: answers(lambda: bool(_fetch(f"{settings.mlflow_url}/health"))))
        _wait("Airflow", settings, lambda: answers(lambda: _airflow_is_ready(settings, password)))
        yield children


@contextmanager
def reserved(settings: Settings) -> Iterator[None]:
    """Hold the home against a second `whystars up`, and see that the ports are free."""
    try:
        settings.folder.mkdir(parents=True, exist_ok=True)
        settings.folder.chmod(0o700)
        held = FileLock(settings.folder / ".lock").acquire(blocking=False)
    except Timeout:
        raise InputError(
            f"`whystars up` is already running for {settings.store.url()}. Stop it, or choose another --home."
        ) from None
    except OSError as error:
        raise InputError(
            f"Cannot write to {settings.folder}: {error.strerror}. Fix that, or choose another --home."
        ) from None
    with held:
        _check_ports(settings)
        yield


def _check_ports(settings: Settings) -> None:
    if settings.port == settings.mlflow_port:
        raise InputError(f"Airflow and MLflow cannot share port {settings.port}. Change one of them.")
    for option, port in (("--port", settings.port), ("--mlflow-port", settings.mlflow_port)):
        try:
            socket.create_server((HOST, port)).close()
        except PermissionError:
            raise InputError(f"Port {port} is reserved. Give {option} a number above 1023.") from None
        except OSError:
            raise InputError(
                f"Port {port} is taken by another program. Stop that, or choose another port with {option}."
            ) from None


def _mlflow_command(settings: Settings) -> list[str]:
    """Tasks and `whystars run` write to this database themselves, so the server is only a window on it."""
    folder = settings.store.local(MLFLOW)
    with connected(folder, "open") as client:
        database = client.tracking_uri
    return [
        *("mlflow", "server", "--host", HOST, "--port", str(settings.mlflow_port), "--workers", "1"),
        *("--backend-store-uri", database, "--no-serve-artifacts", "--app-name", "basic-auth"),
        *("--default-artifact-root", (folder / "artifacts").as_uri()),
    ]


def _wait(name: str, settings: Settings, ready: Callable[[], bool]) -> None:
    deadline = time.monotonic() + START_SECONDS
    while not ready():
        if time.monotonic() > deadline:
            raise InputError(f"{name} was not ready in {START_SECONDS} s. See the logs in {settings.folder}.")
        time.sleep(0.5)


def _airflow_is_ready(settings: Settings, password: str) -> bool:
    """The scheduler is alive, the login works, and there is a DAG or an error to look at."""
    api = f"{settings.airflow_url}/api/v2"
    health = json.loads(_fetch(f"{api}/monitor/health"))
    if any(health[part]["status"] != "healthy" for part in ("scheduler", "dag_processor")):
        return False
    login = _fetch(f"{settings.airflow_url}/auth/token", {"username": USER, "password": password})
    token = json.loads(login)["access_token"]
    listings = (json.loads(_fetch(f"{api}/{kind}", token=token)) for kind in ("dags", "importErrors"))
    return any(listing["total_entries"] for listing in listings)


def _fetch(url: str, body: dict[str, Any] | None = None, token: str | None = None) -> bytes:
    headers = {"Content-Type": "application/json"} | ({"Authorization": f"Bearer {token}"} if token else {})
    request = Request(url, json.dumps(body).encode() if body else None, headers)
    with build_opener(ProxyHandler({})).open(request, timeout=30) as reply:
        return bytes(reply.read())
