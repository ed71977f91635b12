"""MLflow records absolute paths. When a home is moved or copied, they are made to follow it."""

from __future__ import annotations

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import urlsplit
from urllib.request import url2pathname

from causal_tasks.home.paths import STUDIES
from causal_tasks.store import FolderStore
from causal_tasks.tracking.names import ERASED_TAG, REPORT_TAG, experiment_name
from causal_tasks.tracking.places import ARTIFACTS, DATABASE, is_served, sqlite_uri
from causal_tasks.tracking.search import all_runs

if TYPE_CHECKING:
    from mlflow import MlflowClient

_LAST_PLACE = "place"
_ARTIFACT_COLUMNS = (
    ("experiments", "artifact_location"),
    ("runs", "artifact_uri"),
    ("logged_models", "artifact_location"),
    ("model_versions", "source"),
    ("model_versions", "storage_location"),
)


def former_places(folder: Path) -> set[Path]:
    """The other folders that the database in `folder` takes for its own. It costs one query."""
    if not (folder / DATABASE).is_file():
        return set()
    query = "select artifact_location from experiments where name glob ? and artifact_location glob ?"
    with closing(sqlite3.connect(folder / DATABASE)) as database:
        found = database.execute(query, (experiment_name("*"), f"file:*/{ARTIFACTS}")).fetchall()
    return {Path(url2pathname(urlsplit(uri).path)).parent for (uri,) in found} - {folder}


def follow_in_own_database(folder: Path) -> None:
    for former in former_places(folder):
        with closing(sqlite3.connect(folder / DATABASE)) as database:
            query = "select run_uuid from runs except select run_uuid from tags where key = ?"
            runs = database.execute(query, (ERASED_TAG,)).fetchall()
        # Runs that were logged after the move, by a client that still wrote to the former place.
        for (run,) in runs:
            there, here = former / ARTIFACTS / run, folder / ARTIFACTS / run
            if not here.exists() and there.exists():
                shutil.copytree(there, here)
        _rewrite(sqlite_uri(folder / DATABASE), former, folder, own=True)


def follow_in_shared_store(client: MlflowClient, folder: Path) -> None:
    """If the former home is still there, this one is a copy, and the runs remain the original's."""
    files = FolderStore(folder)
    former = Path(files.read(_LAST_PLACE).decode()) if files.exists(_LAST_PLACE) else None
    if former == folder:
        return
    if former and not former.exists():
        if is_served(client):
            _retag(client, _studies(former), _studies(folder))
        else:
            _rewrite(client.tracking_uri, former, folder, own=False)
    files.write(_LAST_PLACE, str(folder).encode())


def _studies(folder: Path) -> str:
    return f"{folder.parent / STUDIES}/"


def _retag(client: MlflowClient, old: str, new: str) -> None:
    """A server lets nothing but tags change, and keeps the artifacts itself."""
    for experiment in client.search_experiments(filter_string=f"name LIKE '{experiment_name('%')}'"):
        for run in all_runs(client, experiment.experiment_id, hidden=False):
            if (report := run.data.tags.get(REPORT_TAG, "")).startswith(old):
                client.set_tag(run.info.run_id, REPORT_TAG, new + report.removeprefix(old))


def _rewrite(uri: str, former: Path, folder: Path, own: bool) -> None:
    """MLflow's API cannot change a path, so this edits its tables directly, in one transaction."""
    import sqlalchemy as sql

    def source(place: Path) -> str:
        return json.dumps({"uri": _studies(place)}).removesuffix('"}')

    artifacts = [(place / ARTIFACTS).as_uri() for place in (former, folder)]
    changes = [(table, column, *artifacts) for table, column in _ARTIFACT_COLUMNS]
    changes.append(("tags", "value", _studies(former), _studies(folder)))
    changes.append(("datasets", "dataset_source", source(former), source(folder)))
    with sql.create_engine(uri, poolclass=sql.NullPool).begin() as database:
        for table, name, old, new in changes:
            column = sql.column(name, sql.String)
            moved = sql.literal(new).concat(sql.func.substr(column, len(old) + 1))
            starts = sql.func.substr(column, 1, len(old)) == old
            database.execute(sql.table(table, column).update().where(starts).values({name: moved}))
        if own:
            # MLflow put its default experiment in the working directory of the day.
            default = "update experiments set artifact_location = :place where experiment_id = 0"
            database.execute(sql.text(default), {"place": f"{artifacts[1]}/0"})
