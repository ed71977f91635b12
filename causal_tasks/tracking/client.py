"""Reaching MLflow: the store that MLFLOW_TRACKING_URI names, or else SQLite in a folder of the home."""

from __future__ import annotations

import os
import re
import secrets
import sqlite3
import warnings
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from filelock import FileLock

from causal_tasks.errors import InputError
from causal_tasks.home.paths import MLFLOW
from causal_tasks.store import DEFAULT_HOME, FolderStore, open_store
from causal_tasks.tracking.moves import follow_in_own_database, follow_in_shared_store, former_places
from causal_tasks.tracking.names import experiment_name
from causal_tasks.tracking.places import ARTIFACTS, DATABASE, is_served, sqlite_uri

if TYPE_CHECKING:
    from mlflow import MlflowClient

_REMEDY = (
    "The results are saved. Check that MLflow can open it, then run this again. "
    "Any later publish logs what was missed."
)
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


def follow_move(folder: Path) -> None:
    """Have the store in `folder` point into it, if the home was moved or copied. It never imports MLflow.

    A store that cannot be read or written is left for `connected` to report, so it stops no other work.
    """
    with suppress(TrackingUnavailable, sqlite3.Error):
        if former_places(folder):
            with _in_turn(folder, f"open {folder / DATABASE}", ""):
                follow_in_own_database(folder)


def tracking_uri(home: str | Path = DEFAULT_HOME) -> str:
    """The address to give `mlflow.set_tracking_uri` for the runs and models of a home, wherever it is now."""
    folder = open_store(home).local(MLFLOW)
    if not (os.environ.get("MLFLOW_TRACKING_URI") or (folder / DATABASE).exists()):
        raise InputError(f"Nothing is logged in {folder}. Give the home of a study that has been run.")
    with connected(folder, "open", remedy="Check that MLflow can open it.") as client:
        return str(client.tracking_uri)


@contextmanager
def connected(folder: Path, doing: str, own: bool = False, remedy: str = _REMEDY) -> Iterator[MlflowClient]:
    """With `own`, the store is the one in `folder`, whatever MLFLOW_TRACKING_URI says."""
    for name, value in MLFLOW_DEFAULTS.items():
        os.environ.setdefault(name, value)
    from mlflow import MlflowClient, MlflowException

    given = None if own else os.environ.get("MLFLOW_TRACKING_URI")
    place = "the store that MLFLOW_TRACKING_URI names" if given else folder / DATABASE
    if given:
        follow_move(folder)  # It may name that very store.
    with _in_turn(folder, f"{doing} {place}", remedy, MlflowException):
        client = MlflowClient(given or _local_database(folder))
        if given:
            follow_in_shared_store(client, folder)
        yield client


@contextmanager
def _in_turn(folder: Path, doing: str, remedy: str, *failures: type[Exception]) -> Iterator[None]:
    """Lock `folder` against other processes, and turn any of MLflow's failures into TrackingUnavailable."""
    from sqlalchemy.exc import SQLAlchemyError

    failures = (*failures, SQLAlchemyError, sqlite3.Error, OSError)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(folder / ".mlflow.lock"):
            yield
    except failures as error:
        # The library's own message can quote a password in the address.
        cause = getattr(error, "error_code", None) or getattr(error, "strerror", None) or type(error).__name__
        if re.search("malformed|not a database", str(error)):
            remedy = f"The database is damaged. Restore it, or delete all of {folder}, which loses its runs."
        raise TrackingUnavailable(f"MLflow could not {doing} ({cause}). {remedy}") from None


def _local_database(folder: Path) -> str:
    if not (files := FolderStore(folder)).exists(DATABASE):
        files.create(DATABASE, _empty_database())
    follow_in_own_database(folder)
    return sqlite_uri(folder / DATABASE)


@cache
def _empty_database() -> bytes:
    """This is built in memory, because MLflow's migrations are slow on disk and cannot be resumed."""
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
        # Left to a bare database, artifacts would land in the working directory.
        location = None if is_served(client) else (folder / ARTIFACTS).as_uri()
        try:
            return str(client.create_experiment(name, location))
        except MlflowException:
            # Another machine may have just made it.
            if (experiment := client.get_experiment_by_name(name)) is None:
                raise
    if experiment.lifecycle_stage != "active":
        # A deleted experiment keeps its name, so no new one can take its place.
        client.restore_experiment(experiment.experiment_id)
    return str(experiment.experiment_id)
