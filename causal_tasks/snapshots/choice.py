"""Choosing the snapshot to work on."""

from datetime import date

from causal_tasks.errors import InputError
from causal_tasks.home.manifests import Snapshot, read_manifest, snapshot_ids, snapshot_of
from causal_tasks.snapshots.gate import gate_status
from causal_tasks.store import Store
from causal_tasks.study import Study


def find_snapshot(store: Store, study: Study, id: str | None = None, as_of: date | None = None) -> Snapshot:
    """The snapshot `id`, or the latest. `as_of` passes over later days, in UTC, and failed gates."""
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
