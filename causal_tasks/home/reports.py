"""The results that a study has stored."""

import logging
from dataclasses import dataclass

from causal_tasks.home.artifacts import MANIFEST, Artifact
from causal_tasks.store import Lost, Store

POINTER = "published.json"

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
    """By snapshot, and within one in the order that they were made."""
    pointer = f"studies/{study}/{POINTER}"
    current = store.read_json(pointer)["folder"] if store.exists(pointer) else None
    results = []
    for found in reports(store, study):
        snapshot, design, model = (found.summary[field] for field in ("snapshot", "design", "model"))
        results.append(Result(snapshot, found.key, found.folder, design, model, found.folder == current))
    if current and not any(result.published for result in results):
        Artifact.open(store, current)  # This says what is wrong with it.
    return sorted(results, key=lambda result: result.snapshot)


def reports(store: Store, study: str) -> list[Artifact]:
    """In the order that they were made. One damaged manifest hides no other result."""
    found = []
    for file in sorted(store.entries(f"studies/{study}/report"), key=lambda each: each.modified):
        folder, _, name = file.key.rpartition("/")
        if name == MANIFEST:
            try:
                found.append(Artifact.open(store, folder))
            except Lost:
                log.warning("%s is damaged, so that result is left out", store.url(file.key))
    return found
