"""Deleting old runs and their model versions. A version with an alias stays, and so does its run."""

from __future__ import annotations

import os
import shutil
from pathlib import Path
from typing import TYPE_CHECKING

from causal_tasks.tracking.client import DATABASE, connected, sqlite_uri
from causal_tasks.tracking.models import versions_of
from causal_tasks.tracking.names import PARENT_TAG, REPORT_TAG, SNAPSHOT_TAG, experiment_name

if TYPE_CHECKING:
    from mlflow import MlflowClient
    from mlflow.entities import Run


def delete_runs(study: str, snapshots: set[str], home: str, folder: Path, dry_run: bool = False) -> int:
    """Delete and count the study's runs of these snapshots.

    A shared tracking store may hold another home's study of the same name, so there only runs whose report
    is below the URL `home` go. Its space is for its owner to free, with `mlflow gc`.
    """
    shared = bool(os.environ.get("MLFLOW_TRACKING_URI"))
    if not snapshots or not (shared or (folder / DATABASE).exists()):
        return 0
    with connected(folder, "delete old runs from") as client:
        from mlflow.entities import ViewType

        if (experiment := client.get_experiment_by_name(experiment_name(study))) is None:
            return 0
        view, token, doomed = ViewType.ACTIVE_ONLY if shared else ViewType.ALL, None, []
        while True:
            page = client.search_runs([experiment.experiment_id], run_view_type=view, page_token=token)
            doomed += [
                run
                for run in page
                if run.data.tags.get(SNAPSHOT_TAG) in snapshots
                and (not shared or run.data.tags.get(REPORT_TAG, "").startswith(f"{home.rstrip('/')}/"))
            ]
            if not (token := page.token):
                break
        doomed = _unaliased(client, doomed)
        if doomed and not dry_run:
            for run in doomed:
                for version in versions_of(client, run.info.run_id):
                    client.delete_model_version(version.name, version.version)
                if run.info.lifecycle_stage == "active":
                    client.delete_run(run.info.run_id)
            if not shared:
                _purge([run.info.run_id for run in doomed], folder)
    return len(doomed)


def _unaliased(client: MlflowClient, runs: list[Run]) -> list[Run]:
    kept = set()
    for run in runs:
        # A search leaves out the aliases.
        versions = versions_of(client, run.info.run_id)
        if any(client.get_model_version(each.name, each.version).aliases for each in versions):
            kept |= {run.info.run_id, run.data.tags.get(PARENT_TAG)}
    return [run for run in runs if run.info.run_id not in kept]


def _purge(runs: list[str], folder: Path) -> None:
    """Free hidden runs' files and rows. `mlflow gc` would also purge whatever the user has hidden."""
    from mlflow.store.tracking.sqlalchemy_store import SqlAlchemyStore

    database = SqlAlchemyStore(sqlite_uri(folder / DATABASE), (folder / "artifacts").as_uri())
    for run in runs:
        shutil.rmtree(folder / "artifacts" / run, ignore_errors=True)
        database._hard_delete_run(run)
