"""Reaching MLflow: the store that MLFLOW_TRACKING_URI names, or else SQLite in a folder of the home."""

from __future__ import annotations

import os
import secrets
import sqlite3
import warnings
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import quote, urlsplit

from filelock import FileLock

from causal_tasks.errors import InputError
from causal_tasks.store import FolderStore
from causal_tasks.tracking.names import experiment_name

if TYPE_CHECKING:
    from mlflow import MlflowClient

DATABASE = "mlflow.db"
# MLflow reads these when it is imported. Left alone, it prints links on standard output, waits four
# minutes for a server that is down, and copies a uv project in the working directory into each model.
MLFLOW_DEFAULTS = {
    "MLFLOW_LOGGING_LEVEL": "ERROR",
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
    "MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "false",
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "2",
    "MLFLOW_UV_AUTO_DETECT": "false",
}


class TrackingUnavailable(InputError, ConnectionError):
    """MLflow did not take the run. As a ConnectionError, it is worth another try later."""


def run_url(run_id: str, experiment_id: str) -> str | None:
    """The run's page, if MLflow has an address that a browser can open. A password in it is left out."""
    address = urlsplit(os.environ.get("WHYSTARS_MLFLOW_URL") or os.environ.get("MLFLOW_TRACKING_URI", ""))
    if address.scheme not in ("http", "https"):
        return None
    base = f"{address.scheme}://{address.netloc.rpartition('@')[2]}{address.path.rstrip('/')}"
    return f"{base}/#/experiments/{experiment_id}/runs/{run_id}"


def page_of(study: str, run_id: str, folder: Path) -> str | None:
    with connected(folder, "find the run in") as client:
        return run_url(run_id, experiment_for(client, study, folder))


@contextmanager
def connected(folder: Path, doing: str) -> Iterator[MlflowClient]:
    """Processes that share `folder` take turns."""
    for name, value in MLFLOW_DEFAULTS.items():
        os.environ.setdefault(name, value)
    from mlflow import MlflowClient, MlflowException
    from sqlalchemy.exc import SQLAlchemyError

    given = os.environ.get("MLFLOW_TRACKING_URI")
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(folder / ".mlflow.lock"):
            yield MlflowClient(given or _local_database(folder))
    except (MlflowException, SQLAlchemyError, OSError) as error:
        # The library's own message can quote a password in the address.
        cause = getattr(error, "error_code", None) or getattr(error, "strerror", None) or type(error).__name__
        place = "the store that MLFLOW_TRACKING_URI names" if given else folder / DATABASE
        raise TrackingUnavailable(
            f"MLflow could not {doing} {place} ({cause}). The results are saved. "
            "Check that MLflow can open it, then run this again. Any later publish logs what was missed."
        ) from None


def sqlite_uri(path: Path) -> str:
    """SQLAlchemy decodes the path, and would otherwise take a `?` in it for the start of options."""
    return f"sqlite:///{quote(str(path))}"


def _local_database(folder: Path) -> str:
    if not (files := FolderStore(folder)).exists(DATABASE):
        files.create(DATABASE, _empty_database())
    return sqlite_uri(folder / DATABASE)


@cache
def _empty_database() -> bytes:
    """Made in memory: MLflow cannot resume a migration, and on disk each of its many steps is flushed."""
    from mlflow import MlflowClient

    name = f"file:{secrets.token_hex(8)}?mode=memory&cache=shared"
    with closing(sqlite3.connect(name, uri=True)) as database:
        # SQLAlchemy warns that it will choose another pool for such an address. Either serves.
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            MlflowClient(f"sqlite:///{name}&uri=true")
        return database.serialize()


def experiment_for(client: MlflowClient, study: str, folder: Path) -> str:
    from mlflow import MlflowException

    name = experiment_name(study)
    if (experiment := client.get_experiment_by_name(name)) is None:
        # A server places artifacts itself. With a bare database they would land in the working directory.
        served = client.tracking_uri.startswith(("http", "databricks"))
        try:
            return str(client.create_experiment(name, None if served else (folder / "artifacts").as_uri()))
        except MlflowException:
            # Another machine may have just made it.
            if (experiment := client.get_experiment_by_name(name)) is None:
                raise
    if experiment.lifecycle_stage != "active":
        # A deleted experiment keeps its name, so no new one can take its place.
        client.restore_experiment(experiment.experiment_id)
    return str(experiment.experiment_id)
