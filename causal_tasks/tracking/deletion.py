"""Deleting old runs and their model versions. A version with an alias stays, and so does its run."""

from __future__ import annotations

import os
import shutil
from collections.abc import Collection
from pathlib import Path
from typing import TYPE_CHECKING, cast

from causal_tasks.tracking.client import connected
from causal_tasks.tracking.models import versions_of
from causal_tasks.tracking.names import PARENT_TAG, REPORT_TAG, SNAPSHOT_TAG, experiment_name
from causal_tasks.tracking.places import ARTIFACTS, DATABASE
from causal_tasks.tracking.search import all_runs

if TYPE_CHECKING:
    from mlflow import MlflowClient
    from mlflow.entities import Run
    from mlflow.store.tracking.sqlalchemy_store import SqlAlchemyStore


def delete_runs(study: str, snapshots: set[str], home: str, folder: Path, dry_run: bool = False) -> int:
    """Delete and count the study's runs of these snapshots.

    A shared tracking store may hold another home's study of the same name, so there only runs whose report
    is below the URL `home` go. Its space is for its owner to free, with `mlflow gc`.
    """
    shared = bool(os.environ.get("MLFLOW_TRACKING_URI"))
    if not snapshots or not (shared or (folder / DATABASE).exists()):
        return 0
    with connected(folder, "delete old runs from") as client:
        runs = runs_of(client, study, snapshots, hidden=not shared)
        doomed = _unaliased(client, [run for run in runs if not shared or reported_under(run, home)])
        if doomed and not dry_run:
            for run in doomed:
                for version in versions_of(client, run.info.run_id):
                    client.delete_model_version(version.name, version.version)
                if run.info.lifecycle_stage == "active":
                    client.delete_run(run.info.run_id)
            if not shared:
                _purge(client, [run.info.run_id for run in doomed], folder)
    return len(doomed)


def runs_of(client: MlflowClient, study: str, snapshots: Collection[str], hidden: bool) -> list[Run]:
    if (experiment := client.get_experiment_by_name(experiment_name(study))) is None:
        return []
    runs = all_runs(client, experiment.experiment_id, hidden)
    return [run for run in runs if run.data.tags.get(SNAPSHOT_TAG) in snapshots]


def reported_under(run: Run, home: str) -> bool:
    return bool(run.data.tags.get(REPORT_TAG, "").startswith(f"{home.rstrip('/')}/"))


def database_of(client: MlflowClient) -> SqlAlchemyStore:
    """What lies under a client that is not served, for the deletions that MLflow's API lacks."""
    return cast("SqlAlchemyStore", client._tracking_client.store)


def _unaliased(client: MlflowClient, runs: list[Run]) -> list[Run]:
    kept = set()
    for run in runs:
        # A search leaves out the aliases.
        versions = versions_of(client, run.info.run_id)
        if any(client.get_model_version(each.name, each.version).aliases for each in versions):
            kept |= {run.info.run_id, run.data.tags.get(PARENT_TAG)}
    return [run for run in runs if run.info.run_id not in kept]


def _purge(client: MlflowClient, runs: list[str], folder: Path) -> None:
    """Free hidden runs' files and rows. `mlflow gc` would also purge whatever the user has hidden."""
    database = database_of(client)
    for run in runs:
        shutil.rmtree(folder / ARTIFACTS / run, ignore_errors=True)
        database._hard_delete_run(run)
