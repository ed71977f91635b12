"""What the arguments name, opened and checked before a command imports anything heavy."""

from argparse import Namespace
from pathlib import Path
from typing import Any

from causal_tasks.home.former_names import former_name
from causal_tasks.home.paths import MLFLOW, Paths
from causal_tasks.store import open_store
from causal_tasks.study import Study, build_study, load_study
from causal_tasks.study.sources import Source, local_files, not_a_file
from causal_tasks.tracking import follow_move

# A command's result, as the document that --json prints and as text for a person.
Printed = tuple[dict[str, Any], str]

READ_SOURCES = ("run", "ingest", "audit", "discover")


def open_arguments(given: Namespace) -> None:
    """Adds `store` to a command with a home, and `study` to one with a study file."""
    if "file" in given:
        _require(given.file)
    if "study_file" in given:
        given.study = _study(given)
    elif given.command in ("effect", "demo") and given.model:
        build_study({"name": given.command, "model": given.model}, origin="The command")
    if reads := given.command in READ_SOURCES and not getattr(given, "as_of", None):
        _require_sources(given.study)
    if "home" in given:
        given.store = open_store(given.home)
        follow_move(given.store.local(MLFLOW))
    if "study" in given and (name := former_name(given.store, given.study)):
        given.study = given.study.model_copy(update={"name": name})
    # Once a study has a snapshot, the other commands do not mind if its sources are gone.
    if "study" in given and not reads and not given.store.keys(Paths(given.study.name).snapshots):
        _require_sources(given.study)


def _study(given: Namespace) -> Study:
    overrides = {name: getattr(given, name, None) for name in ("aspects", "design", "model")}
    study = load_study(given.study_file, **overrides)
    if (mode := getattr(given, "mode", None)) is None:
        return study
    sources = (
        each.model_copy(update={"mode": mode}) if isinstance(each, Source) else each for each in study.sources
    )
    return study.model_copy(update={"sources": tuple(sources)})


def _require_sources(study: Study) -> None:
    for source in study.sources:
        if isinstance(source, Source):
            _require(source.file)


def _require(file: str) -> None:
    if "://" not in file:
        local_files(str(Path(file).expanduser()))
    elif not file.startswith("s3://"):
        raise not_a_file(file)
