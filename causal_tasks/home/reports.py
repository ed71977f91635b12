"""The reports that a study has stored, which one is published, and which MLflow still lacks."""

import logging
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from causal_tasks.errors import Damaged
from causal_tasks.home.artifacts import Artifact, finished
from causal_tasks.home.paths import MANIFEST, Paths
from causal_tasks.results.analysis import Analysis
from causal_tasks.store import Lost, Store

FILES = ("report.html", "effects.csv", "effects.json", "entities.csv")

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Result:
    snapshot: str
    key: str
    folder: str
    design: str
    model: str
    published: bool


def list_results(store: Store, study: str) -> list[Result]:
    """The study's results, sorted by snapshot and then by when they were made."""
    current = (pointer_of(store, study) or {}).get("folder")
    results = []
    for found in reports(store, study):
        snapshot, design, model = (found.summary[field] for field in ("snapshot", "design", "model"))
        results.append(Result(snapshot, found.key, found.folder, design, model, found.folder == current))
    if current and not any(result.published for result in results):
        Artifact.open(store, current)  # This raises an error that names the damaged file.
    return sorted(results, key=lambda result: result.snapshot)


def reports(store: Store, study: str) -> list[Artifact]:
    """The study's reports, oldest first. One with a damaged manifest is left out, with a warning."""
    found = []
    for folder in finished(store, Paths(study).artifact("report")):
        try:
            found.append(Artifact.open(store, folder))
        except Lost:
            log.warning("%s is damaged, so that result is left out", store.url(f"{folder}/{MANIFEST}"))
    return found


def analysis_of(reported: Artifact) -> Analysis:
    return replace(reported.result(Analysis), report=reported.url(FILES[0]))


def published(store: Store, study: str) -> Analysis | None:
    pointer = pointer_of(store, study)
    return analysis_of(Artifact.open(store, pointer["folder"])) if pointer else None


def pointer_of(store: Store, study: str) -> dict[str, Any] | None:
    """The published result's `snapshot`, and the `folder` of its report."""
    pointer = Paths(study).published
    return store.read_json(pointer) if store.exists(pointer) else None


def queued(store: Store, study: str) -> dict[str, dict[str, Any]]:
    """The intact entries for results that MLflow still lacks, oldest first, by their keys in the store."""
    entries = {}
    for key in store.keys(Paths(study).unlogged):
        with suppress(Damaged, FileNotFoundError):  # Another process may have just logged it.
            entries[key] = store.read_json(key)
    return entries
