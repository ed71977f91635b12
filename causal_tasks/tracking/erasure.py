"""Taking reviews' words out of MLflow. The figures stay, so that the history of effects does."""

from __future__ import annotations

import os
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from causal_tasks.errors import InputError
from causal_tasks.tracking import names
from causal_tasks.tracking.client import connected
from causal_tasks.tracking.deletion import database_of, reported_under, runs_of
from causal_tasks.tracking.models import versions_of
from causal_tasks.tracking.places import ARTIFACTS, DATABASE, is_served

if TYPE_CHECKING:
    from mlflow import MlflowClient
    from mlflow.entities import Run


def erase_runs(study: str, snapshots: Mapping[str, str], home: str, folder: Path) -> int:
    """Delete these snapshots' artifacts, model versions and notes, and count the runs that had them.

    `snapshots` gives each id the digest that it had when it was logged. The store in `folder` is always
    erased. So is the one that MLFLOW_TRACKING_URI names, in the runs whose report is below the URL `home`
    or that were made from the very same reviews. Raises InputError if words remain, and is safe to repeat.
    """

    def ours(run: Run) -> bool:
        digest = snapshots[run.data.tags[names.SNAPSHOT_TAG]][: names.DIGEST_LENGTH]
        inputs = run.inputs.dataset_inputs if run.inputs else []
        return reported_under(run, home) or digest in [each.dataset.digest for each in inputs]

    count, remedy = 0, "Check that it is up and lets you delete, then erase again."
    if (folder / DATABASE).exists():
        with connected(folder, "erase runs from", own=True, remedy=remedy) as client:
            count += _erase(client, runs_of(client, study, snapshots, hidden=True))
    elif not os.environ.get("MLFLOW_TRACKING_URI"):  # No database lists these files, so they all go.
        shutil.rmtree(folder / ARTIFACTS, ignore_errors=True)
    if os.environ.get("MLFLOW_TRACKING_URI"):
        with connected(folder, "erase runs from", remedy=remedy) as client:
            count += _erase(client, list(filter(ours, runs_of(client, study, snapshots, hidden=True))))
    return count


def _erase(client: MlflowClient, runs: list[Run]) -> int:
    fresh = [run for run in runs if names.ERASED_TAG not in run.data.tags]
    for run in fresh:
        _strip(client, run)
    worded = [run for run in runs if any(name.startswith(names.WORDED_METRICS) for name in run.data.metrics)]
    if not is_served(client):
        _scrub_database(client, worded)
    elif worded:
        for run in worded:
            client.delete_run(run.info.run_id)
        ids = ",".join(run.info.run_id for run in worded)
        raise InputError(
            "The MLflow server's files are erased, but some runs have metrics that are named with reviews' "
            "words, which only its owner can remove. They are now marked deleted. On the server, run "
            f"`mlflow gc --run-ids {ids} --backend-store-uri ITS_DATABASE`, then erase again."
        )
    return len(fresh)


def _strip(client: MlflowClient, run: Run) -> None:
    """Without its identity, the run is never found again, so the next publish logs a whole new one."""
    run_id, hidden = run.info.run_id, run.info.lifecycle_stage != "active"
    for version in versions_of(client, run_id):
        client.delete_model_version(version.name, version.version)
    _delete_artifacts(client, run)
    if hidden:
        client.restore_run(run_id)  # A hidden run's tags cannot change.
    for tag in run.data.tags.keys() & {names.RUN_TAG, names.NOTE_TAG}:
        client.delete_tag(run_id, tag)
    client.set_tag(run_id, names.ERASED_TAG, "true")
    if hidden:
        client.delete_run(run_id)


def _delete_artifacts(client: MlflowClient, run: Run) -> None:
    from mlflow.store.artifact.artifact_repository_registry import get_artifact_repository
    from mlflow.utils.file_utils import get_local_path_or_none

    place = run.info.artifact_uri
    files = get_artifact_repository(place, tracking_uri=client.tracking_uri)
    if files.list_artifacts():
        files.delete_artifacts()
    # Deleting leaves the run's own folder, so where that is missing the files are on another machine.
    path = get_local_path_or_none(place)
    elsewhere = (
        is_served(client) and run.info.status == "FINISHED" and path and not Path(path).parent.exists()
    )
    if elsewhere or files.list_artifacts():
        raise InputError(
            f"The files of the MLflow run {run.info.run_id} could not be deleted from {place}. "
            "Delete that run in MLflow, run `mlflow gc` where its files are, then erase again."
        )


def _scrub_database(client: MlflowClient, worded: list[Run]) -> None:
    """MLflow's API cannot delete a metric, and SQLite keeps what was deleted until it is vacuumed."""
    import sqlalchemy as sql

    engine = database_of(client).engine
    key, run_id = sql.column("key", sql.String), sql.column("run_uuid", sql.String)
    in_words = sql.or_(*(key.startswith(prefix) for prefix in names.WORDED_METRICS))
    with engine.begin() as database:
        for run in worded:
            for table in ("metrics", "latest_metrics"):
                database.execute(sql.table(table).delete().where(run_id == run.info.run_id, in_words))
    if engine.dialect.name == "sqlite":
        with engine.connect().execution_options(isolation_level="AUTOCOMMIT") as database:
            database.exec_driver_sql("vacuum")
