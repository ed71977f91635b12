"""Finding and loading a study's snapshots."""

from dataclasses import dataclass
from datetime import date, datetime
from pathlib import Path, PurePosixPath
from typing import Any

import pandas as pd
import pyarrow as pa

from causal_tasks.errors import InputError
from causal_tasks.ingest.boilerplate import without_boilerplate
from causal_tasks.ingest.merge import replay
from causal_tasks.ingest.rereading import with_todays_rules
from causal_tasks.ingest.rows import field_column
from causal_tasks.stages.parts import part_path
from causal_tasks.stages.parts import study_key as study_key
from causal_tasks.store import Store
from causal_tasks.study import Study

COLUMNS = ["review_id", "entity", "date", "rating", "text", "sides", "language"]
_REMEDY = (
    "Restore it from a backup. Or delete it, which drops that snapshot: the next run builds on the others."
)


@dataclass(frozen=True)
class Snapshot:
    """Equal digests mean equal reviews from `load_reviews`, in any home. `ingested_at` is in UTC."""

    id: str
    digest: str
    ingested_at: datetime
    reviews: int
    scale: tuple[float, float]


def manifest_key(study: Study, id: str) -> str:
    return study_key(study, f"snapshots/{id}.json")


def snapshot_ids(store: Store, study: Study) -> list[str]:
    return [PurePosixPath(key).stem for key in store.keys(study_key(study, "snapshots"))]


def read_manifest(store: Store, study: Study, id: str) -> dict[str, Any]:
    return store.read_json(manifest_key(study, id), _REMEDY)


def snapshot_of(manifest: dict[str, Any]) -> Snapshot:
    low, high = manifest["scale"]
    ingested_at = datetime.fromisoformat(manifest["ingested_at"])
    return Snapshot(manifest["id"], manifest["digest"], ingested_at, manifest["reviews"], (low, high))


def list_snapshots(store: Store, study: Study) -> list[Snapshot]:
    """Oldest first."""
    return [snapshot_of(read_manifest(store, study, id)) for id in snapshot_ids(store, study)]


def find_snapshot(store: Store, study: Study, id: str | None = None, as_of: date | None = None) -> Snapshot:
    """The snapshot `id`, or the latest. `as_of` passes over later days, in UTC, and failed gates."""
    from causal_tasks.stages.validate import gate_status  # The gate itself reads snapshots.

    ids = snapshot_ids(store, study)
    if not ids:
        raise InputError(f"'{study.name}' has no snapshot in {store.url()}. Run `whystars ingest` first.")
    if id is not None and id not in ids:
        raise InputError(f"'{study.name}' has no snapshot '{id}'. Use one from {ids[0]} to {ids[-1]}.")
    if as_of is None:
        return snapshot_of(read_manifest(store, study, id or ids[-1]))
    for each in [id] if id is not None else reversed(ids):
        snapshot = snapshot_of(read_manifest(store, study, each))
        if snapshot.ingested_at.date() <= as_of and (id or gate_status(study, store, snapshot) != "failed"):
            return snapshot
    if snapshot.ingested_at.date() <= as_of:
        raise InputError(
            f"Every snapshot of '{study.name}' up to {as_of} failed the quality gate. "
            "Give a later date. `whystars snapshots` lists them."
        )
    raise InputError(
        f"'{study.name}' has no snapshot as of {as_of}: {snapshot.id} was ingested on "
        f"{snapshot.ingested_at.date()}. Give that date or a later one."
    )


def load_reviews(store: Store, study: Study, snapshot: Snapshot) -> pd.DataFrame:
    """`COLUMNS`, and `field:<name>` as text for each of the study's fields, in order of `review_id`.

    Where reviews were written in two boxes, `sides` has a mark for each line of the text: + for the pros,
    - for the cons, and a full stop for any other.
    """
    manifest = read_manifest(store, study, snapshot.id)
    if absent := [name for name in study.fields if name not in manifest["fields"]]:
        raise InputError(
            f"Snapshot {snapshot.id} was taken before the study used '{absent[0]}'. "
            "Ingest again, or remove it from `covariates` and `segments`."
        )
    fields = {field_column(manifest["fields"].index(name)): f"field:{name}" for name in study.fields}
    reviews = stored_reviews(store, study, manifest, [*COLUMNS, "reading", *fields])
    reviews = with_todays_rules(reviews).drop(columns="reading").rename(columns=fields)
    reviews["text"] = without_boilerplate(reviews["text"], manifest.get("boilerplate", []))
    reviews = reviews.sort_values("review_id", ignore_index=True)
    pa.default_memory_pool().release_unused()
    return reviews


def stored_reviews(store: Store, study: Study, manifest: dict[str, Any], columns: list[str]) -> pd.DataFrame:
    return replay(part_paths(store, study, manifest), columns)


def part_paths(store: Store, study: Study, manifest: dict[str, Any]) -> list[Path]:
    return [part_path(store, study, part) for part in manifest["parts"]]


def load_held(store: Store, study: Study, manifest: dict[str, Any]) -> pd.DataFrame | None:
    """The reviews that are held aside, with the stored columns and the name of their `burst`."""
    return pd.read_parquet(part_path(store, study, manifest["held"])) if manifest.get("held") else None


def load_quarantine(store: Store, study: Study, snapshot: Snapshot) -> pd.DataFrame:
    """The rows left out, as written, each with its `origin`, `line` and `reason`."""
    manifest = read_manifest(store, study, snapshot.id)
    fields = {field_column(place): f"field:{name}" for place, name in enumerate(manifest["fields"])}
    return pd.read_parquet(part_path(store, study, manifest["quarantine"])).rename(columns=fields)
