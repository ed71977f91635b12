"""The results that a study has stored."""

from dataclasses import dataclass

from causal_tasks.stages.job import MANIFEST, Artifact
from causal_tasks.store import Store

POINTER = "published.json"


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
    for file in sorted(store.entries(f"studies/{study}/report"), key=lambda each: each.modified):
        folder, _, name = file.key.rpartition("/")
        if name == MANIFEST:
            found = Artifact.open(store, folder)
            snapshot, design, model = (found.summary[field] for field in ("snapshot", "design", "model"))
            results.append(Result(snapshot, found.key, folder, design, model, folder == current))
    return sorted(results, key=lambda result: result.snapshot)
