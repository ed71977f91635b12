"""An aspect's model in the registry: one version for each child run, and the champion alias."""

from __future__ import annotations

import shutil
import tempfile
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path
from typing import TYPE_CHECKING

from causal_tasks.bundle import VERSION
from causal_tasks.tracking.names import DECISION_TAG, SNAPSHOT_TAG, TRIAL_TAG

if TYPE_CHECKING:
    from mlflow import MlflowClient
    from mlflow.entities import Run
    from mlflow.entities.model_registry import ModelVersion

ALIAS = "champion"
HELD_OUT = "held_out.parquet"
OUTPUTS = ("propensity", "outcome_if_treated", "outcome_if_untreated")
_FOLDER = "model"


@dataclass(frozen=True)
class Candidate:
    """`files` are what a Scorer reads, by name. `held_out` has each unit's error, and `rmse` sums them up."""

    files: dict[str, Path]
    held_out: Path
    rmse: float


@dataclass(frozen=True)
class Champion:
    """`held_out` is None for a version whose run no longer has that file, or never had."""

    version: str
    snapshot: str
    held_out: Path | None


@dataclass(frozen=True)
class Decision:
    promoted: bool
    reason: str


def versions_of(client: MlflowClient, run_id: str) -> list[ModelVersion]:
    return list(client.search_model_versions(f"run_id = '{run_id}'"))


def register(client: MlflowClient, run: Run, name: str, model: Candidate) -> None:
    """Log the model in the run, and make it a version of `name`, unless the run has one."""
    from mlflow import MlflowException

    if versions_of(client, run.info.run_id):
        return
    with tempfile.TemporaryDirectory() as scratch:
        logged = Path(scratch, "logged")
        _save(model, logged / _FOLDER, Path(scratch, "scorer"))
        shutil.copyfile(model.held_out, logged / HELD_OUT)
        client.log_artifacts(run.info.run_id, str(logged))
    try:
        client.create_registered_model(name)
    except MlflowException as error:
        if error.error_code != "RESOURCE_ALREADY_EXISTS":
            raise
    tags = {tag: run.data.tags[tag] for tag in (SNAPSHOT_TAG, TRIAL_TAG, "whystars.model")}
    client.create_model_version(name, f"{run.info.artifact_uri}/{_FOLDER}", run.info.run_id, tags)


def _save(model: Candidate, target: Path, empty: Path) -> None:
    """With the requirements and signature given, MLflow need not load the model to find them out."""
    from mlflow import pyfunc
    from mlflow.models import ModelSignature
    from mlflow.types import ColSpec, Schema

    empty.mkdir()
    # MLflow asks for an input example, and given one would score it, which needs torch.
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        pyfunc.save_model(
            str(target),
            python_model=str(Path(__file__).with_name("pyfunc_model.py")),
            artifacts={"scorer": str(empty)},
            signature=ModelSignature(
                Schema([ColSpec("string", "text")]), Schema([ColSpec("double", name) for name in OUTPUTS])
            ),
            pip_requirements=[f"whystars=={VERSION}", f"mlflow=={metadata.version('mlflow')}"],
        )
    # The weights go in afterwards, which saves copying large checkpoints twice.
    folder = target / "artifacts" / empty.name
    folder.mkdir(parents=True, exist_ok=True)
    for name, path in model.files.items():
        shutil.copyfile(path, folder / name)


def contest(client: MlflowClient, run_id: str, decide: Callable[[Champion | None], Decision]) -> None:
    """Set the run's version against the champion, once: a retry must not undo what a person has chosen."""
    for version in versions_of(client, run_id)[-1:]:
        if DECISION_TAG in version.tags:
            continue
        with tempfile.TemporaryDirectory() as scratch:
            decision = decide(_champion(client, version.name, scratch))
        if decision.promoted:
            client.set_registered_model_alias(version.name, ALIAS, version.version)
        if version.tags.get(TRIAL_TAG) != "false":
            client.set_model_version_tag(version.name, version.version, TRIAL_TAG, "false")
        client.set_tag(run_id, DECISION_TAG, decision.reason)
        client.set_model_version_tag(version.name, version.version, DECISION_TAG, decision.reason)


def _champion(client: MlflowClient, name: str, scratch: str) -> Champion | None:
    from mlflow import MlflowException

    if (number := client.get_registered_model(name).aliases.get(ALIAS)) is None:
        return None
    version, held_out = client.get_model_version(name, number), None
    try:
        if version.run_id and HELD_OUT in [each.path for each in client.list_artifacts(version.run_id)]:
            held_out = Path(client.download_artifacts(version.run_id, HELD_OUT, scratch))
    except MlflowException as error:
        if error.error_code != "RESOURCE_DOES_NOT_EXIST":
            raise
    return Champion(str(number), version.tags.get(SNAPSHOT_TAG, ""), held_out)
