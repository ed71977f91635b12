"""Analyses as MLflow runs: an experiment for each study, a run for each snapshot and result."""

from __future__ import annotations

import hashlib
import json
import os
import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

from filelock import FileLock

from causal_tasks.effects.results import Analysis, Effect
from causal_tasks.errors import InputError
from causal_tasks.report.exports import FIGURES

if TYPE_CHECKING:
    from mlflow import MlflowClient
    from mlflow.entities import Run

RUN_TAG = "whystars.run"
SNAPSHOT_TAG = "whystars.snapshot"
REPORT_TAG = "whystars.report"
SEVERITIES = ("pass", "warn", "fail")
MAX_PARAMETER_LENGTH = 6000
MAX_NAME_LENGTH = 100

# MLflow reads these when it is imported. Left alone, it prints links on standard output and waits
# four minutes for a server that is down.
MLFLOW_DEFAULTS = {
    "MLFLOW_LOGGING_LEVEL": "ERROR",
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
    "MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "false",
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "2",
}


class TrackingUnavailable(InputError, ConnectionError):
    """MLflow did not take the run. As a ConnectionError, it is worth another try later."""


def log_analysis(analysis: Analysis, files: dict[str, Path], folder: Path) -> str:
    """Log the analysis unless it is there already, and return its run's id.

    `files` maps artifact names to local files. Runs go to MLFLOW_TRACKING_URI if that is set, else to SQLite
    in `folder`. Processes that share `folder` take turns.
    """
    folder = folder.absolute()
    with _client(folder, "log the run to") as client:
        run = _run_for(client, _experiment_for(client, analysis.study, folder), analysis)
        if run.info.status != "FINISHED":
            _complete(client, run, analysis, files)
    return str(run.info.run_id)


def delete_runs(study: str, snapshots: set[str], home: str, folder: Path, dry_run: bool = False) -> int:
    """Delete and count the study's runs of these snapshots.

    A shared tracking store may hold another home's study of the same name, so there only runs whose report
    is below the URL `home` go. Its space is for its owner to free, with `mlflow gc`.
    """
    shared = bool(os.environ.get("MLFLOW_TRACKING_URI"))
    if not snapshots or not (shared or (folder / "mlflow.db").exists()):
        return 0
    with _client(folder, "delete old runs from") as client:
        from mlflow.entities import ViewType

        if (experiment := client.get_experiment_by_name(_experiment_name(study))) is None:
            return 0
        view, token, doomed = ViewType.ACTIVE_ONLY if shared else ViewType.ALL, None, []
        while True:
            page = client.search_runs([experiment.experiment_id], run_view_type=view, page_token=token)
            doomed += [
                run.info
                for run in page
                if run.data.tags.get(SNAPSHOT_TAG) in snapshots
                and (not shared or run.data.tags.get(REPORT_TAG, "").startswith(f"{home.rstrip('/')}/"))
            ]
            if not (token := page.token):
                break
        if doomed and not dry_run:
            for run in doomed:
                if run.lifecycle_stage == "active":
                    client.delete_run(run.run_id)
            if not shared:
                _purge([run.run_id for run in doomed], folder)
    return len(doomed)


def _purge(runs: list[str], folder: Path) -> None:
    """Free hidden runs' files and rows. `mlflow gc` would also purge whatever the user has hidden."""
    from mlflow.store.tracking.sqlalchemy_store import SqlAlchemyStore

    database = SqlAlchemyStore(sqlite_uri(folder / "mlflow.db"), (folder / "artifacts").as_uri())
    for run in runs:
        shutil.rmtree(folder / "artifacts" / run, ignore_errors=True)
        database._hard_delete_run(run)


@contextmanager
def _client(folder: Path, doing: str) -> Iterator[MlflowClient]:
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
        place = "the store that MLFLOW_TRACKING_URI names" if given else folder / "mlflow.db"
        raise TrackingUnavailable(
            f"MLflow could not {doing} {place} ({cause}). The results are saved. "
            "Check that MLflow can open it, then run this again."
        ) from None


def _experiment_name(study: str) -> str:
    return f"whystars_{study}"


def sqlite_uri(path: Path) -> str:
    """SQLAlchemy decodes the path, and would otherwise take a `?` in it for the start of options."""
    return f"sqlite:///{quote(str(path))}"


def _local_database(folder: Path) -> str:
    """The tables are made in a draft, since MLflow cannot resume a migration that was interrupted."""
    from mlflow import MlflowClient

    database = folder / "mlflow.db"
    if not database.exists():
        with tempfile.TemporaryDirectory(dir=folder, prefix=".draft-") as scratch:
            draft = Path(scratch, database.name)
            MlflowClient(sqlite_uri(draft))
            draft.replace(database)
    return sqlite_uri(database)


def _experiment_for(client: MlflowClient, study: str, folder: Path) -> str:
    from mlflow import MlflowException

    name = _experiment_name(study)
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


def _run_for(client: MlflowClient, experiment: str, analysis: Analysis) -> Run:
    identity = _digest(f"{analysis.snapshot}\n{analysis.key}")
    if found := client.search_runs([experiment], f"tags.`{RUN_TAG}` = '{identity}'", max_results=1):
        return found[0]
    tags = {
        RUN_TAG: identity,
        SNAPSHOT_TAG: analysis.snapshot,
        REPORT_TAG: analysis.report or "",
        "whystars.key": analysis.key,
        "whystars.version": analysis.version,
        "mlflow.note.content": analysis.question,
    }
    name = f"{analysis.snapshot} {analysis.design} {analysis.model}"
    return client.create_run(experiment, tags=tags, run_name=name)


def _complete(client: MlflowClient, run: Run, analysis: Analysis, files: dict[str, Path]) -> None:
    """Log whatever the run still lacks. FINISHED comes last, and so means that nothing is missing."""
    from mlflow.entities import Metric, Param

    settings = {**analysis.settings, "design": analysis.design, "model": analysis.model}
    params = [Param(name, _as_text(value)) for name, value in settings.items() if name not in run.data.params]
    # MLflow ignores a point that it already has, if the time is the same too.
    metrics = [Metric(name, value, run.info.start_time, step) for name, value, step in _points(analysis)]
    client.log_batch(run.info.run_id, metrics=metrics, params=params, synchronous=True)
    with tempfile.TemporaryDirectory() as scratch:
        for name, path in files.items():
            Path(scratch, name).parent.mkdir(parents=True, exist_ok=True)
            Path(scratch, name).write_bytes(path.read_bytes())
        client.log_artifacts(run.info.run_id, scratch)
    client.set_terminated(run.info.run_id)


def _points(analysis: Analysis) -> Iterator[tuple[str, float, int]]:
    """Each metric's name, value and step."""
    for name, count in analysis.reviews.items():
        yield f"reviews_{name}", count, 0
    for effect in analysis.effects:
        aspect = _metric_name(effect.aspect)
        for name, value in _figures(effect).items():
            if value is not None:
                yield f"{aspect}/{name}", value, 0
        for name, curve in effect.training.items():
            for epoch, value in enumerate(curve):
                yield f"{aspect}/training/{_metric_name(name)}", value, epoch


def _figures(effect: Effect) -> dict[str, float | None]:
    figures = {name: getattr(effect, name) for name in FIGURES}
    figures["estimable"] = float(effect.status == "ok")
    figures |= {f"checks/{check.name}": float(SEVERITIES.index(check.status)) for check in effect.checks}
    figures |= {f"calibration/{name}": found.expected_error for name, found in effect.calibration.items()}
    figures["robustness_value"] = effect.sensitivity.robustness_value if effect.sensitivity else None
    for name, found in effect.estimators.items():
        figures |= {f"{_metric_name(name)}/{part}": value for part, value in asdict(found).items()}
    return figures | {
        f"diagnostics/{_metric_name(name)}": value for name, value in effect.diagnostics.items()
    }


def _metric_name(text: str) -> str:
    """MLflow allows few characters. A name that had to change gets a digest, so that no two meet."""
    allowed = re.sub(r"[^\w -]+", "_", text)[:MAX_NAME_LENGTH].strip()
    return text if allowed == text else f"{allowed}-{_digest(text)[:6]}"


def _as_text(value: Any) -> str:
    """A parameter. One too long for MLflow ends in a digest of the whole, so that a change still shows."""
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    if len(text) <= MAX_PARAMETER_LENGTH:
        return text
    ending = f"... {_digest(text)}"
    return text[: MAX_PARAMETER_LENGTH - len(ending)] + ending


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:32]
