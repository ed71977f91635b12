"""A study's snapshots, as their manifests describe them."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import PurePosixPath
from typing import Any

from causal_tasks.errors import Damaged
from causal_tasks.home.paths import Paths
from causal_tasks.store import Store
from causal_tasks.study import Study

_REMEDY = (
    "Restore it from a backup. Or delete it, which drops that snapshot: the next run builds on the others."
)
Manifest = dict[str, Any]


@dataclass(frozen=True)
class Snapshot:
    """Equal digests mean equal reviews from `load_reviews`, in any home. `ingested_at` is in UTC."""

    id: str
    digest: str
    ingested_at: datetime
    reviews: int
    scale: tuple[float, float]


def snapshot_ids(store: Store, study: Study) -> list[str]:
    return [PurePosixPath(key).stem for key in store.keys(Paths(study.name).snapshots)]


def read_manifest(store: Store, study: Study, id: str) -> Manifest:
    return store.read_json(Paths(study.name).manifest(id), _REMEDY)


def snapshot_of(manifest: Manifest) -> Snapshot:
    low, high = manifest["scale"]
    ingested_at = datetime.fromisoformat(manifest["ingested_at"])
    return Snapshot(manifest["id"], manifest["digest"], ingested_at, manifest["reviews"], (low, high))


def list_snapshots(store: Store, study: Study) -> list[Snapshot]:
    """Oldest first."""
    return [snapshot_of(read_manifest(store, study, id)) for id in snapshot_ids(store, study)]


def with_last_read(store: Store, study: Study, id: str) -> Manifest:
    """The manifest, with the counts and crawl states of the latest read that gave this snapshot."""
    manifest = read_manifest(store, study, id)
    with suppress(FileNotFoundError, Damaged):  # Without it, the sources are read in full.
        manifest |= store.read_json(Paths(study.name).last_read(id))
    return manifest
