"""Sources to a snapshot. Data is written first; creating the numbered manifest is what publishes it."""

import secrets
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

import pandas as pd
import pyarrow as pa

from causal_tasks.ingest.merge import Batch, changes, differences, merge
from causal_tasks.stages.lineage import Lineage, Manifest, kept_rows, last_read_key, lineage, refuse_loss
from causal_tasks.stages.reads import Read, fingerprint, read_sources
from causal_tasks.stages.snapshots import Snapshot, manifest_key, part_paths, snapshot_of, study_key
from causal_tasks.store import Store, document
from causal_tasks.study import Study

# Past this many stored rows per review, replaying the parts costs more than starting again from one.
MAX_ROWS_PER_REVIEW = 3


@dataclass(frozen=True)
class Ingested:
    """The counts describe this read: read = accepted + duplicates + quarantined.

    `snapshot.reviews` also counts what appended sources gave on earlier nights.
    """

    snapshot: Snapshot
    read: int
    accepted: int
    duplicates: int
    quarantined: int
    changed: bool
    crawls: tuple[dict[str, Any], ...] = ()


def ingest(study: Study, store: Store, frame: pd.DataFrame | None = None) -> Ingested:
    """Snapshot the study's sources, or `frame` in their place. Unchanged content keeps its snapshot."""
    past = lineage(store, study)
    files = fingerprint(study) if frame is None else None
    if files and past.parent.get("fingerprint") == files and not past.revived:
        return _ingested(past.parent, changed=False)
    done = _take(store, study, read_sources(study, store, frame, past.base), past, files)
    pa.default_memory_pool().release_unused()  # The same process may go on to fit models.
    return done


def _take(store: Store, study: Study, read: Read, past: Lineage, files: str | None) -> Ingested:
    """If another run takes the next number first, build on its snapshot."""
    while True:
        batch = merge(read.rows, tuple(sorted(study.fields)), kept_rows(store, study, past, read.sources))
        differing = differences(batch.reviews, part_paths(store, study, past.parent)) if past.parent else None
        if past.parent is not past.base or (differing is not None and differing["place"].hasnans):
            refuse_loss(store, study, past.base, read.sources, batch.reviews)
        changed = _differs(batch, read, past)
        facts: Manifest = {
            "fingerprint": files,
            "sources": read.sources,
            "crawls": read.crawls,
            "skipped": [id for id in past.skipped if changed or id != past.parent["id"]],
            "accepted": batch.accepted,
            "duplicates": batch.duplicates,
            "quarantined": len(batch.quarantined),
        }
        manifest = _write_data(store, study, batch, past.parent, differing) if changed else past.parent
        manifest = manifest | facts
        if not changed or store.create(manifest_key(study, manifest["id"]), document(manifest)):
            store.write(last_read_key(study, manifest["id"]), document(facts | {"states": read.states}))
            return _ingested(manifest, changed)
        past = lineage(store, study)


def _differs(batch: Batch, read: Read, past: Lineage) -> bool:
    if past.parent.get("digest") != batch.digest:
        return True
    # A crawl does not meet last night's faulty rows again, which is no change unless they failed the gate.
    quiet = read.crawls and batch.quarantined.empty and past.parent is past.base
    return not quiet and past.parent["quarantine_digest"] != batch.quarantine_digest


def _ingested(manifest: Manifest, changed: bool) -> Ingested:
    accepted, duplicates, quarantined = (manifest[name] for name in ("accepted", "duplicates", "quarantined"))
    read, crawls = accepted + duplicates + quarantined, tuple(manifest["crawls"])
    return Ingested(snapshot_of(manifest), read, accepted, duplicates, quarantined, changed, crawls)


def _write_data(
    store: Store, study: Study, batch: Batch, parent: Manifest, differing: pd.DataFrame | None
) -> Manifest:
    """Store what changed since `parent`, under names that no other run uses, and say where it is."""
    sequence = int(parent["id"]) + 1 if parent else 1
    parts, stored_rows = [], 0
    limit = MAX_ROWS_PER_REVIEW * len(batch.reviews)
    if parent and parent["fields"] == sorted(study.fields) and parent["stored_rows"] < limit:
        parts, stored_rows = parent["parts"], parent["stored_rows"]
    changed = changes(batch.reviews, differing if parts else None)

    def write(folder: str, rows: pd.DataFrame) -> str:
        name = f"{folder}/{sequence:06}-{secrets.token_hex(4)}.parquet"
        content = rows.to_parquet(index=False, compression="zstd", row_group_size=50_000)
        store.write(study_key(study, name), content)
        return name

    if len(changed):
        parts = [*parts, write("reviews", changed.assign(sequence=sequence))]
    same_faults = parent.get("quarantine_digest") == batch.quarantine_digest
    return {
        "id": f"{sequence:06}",
        "parent": parent.get("id"),
        "ingested_at": datetime.now(UTC).isoformat(timespec="seconds"),
        "digest": batch.digest,
        "reviews": len(batch.reviews),
        "scale": batch.scale,
        "fields": sorted(study.fields),
        "parts": parts,
        "stored_rows": stored_rows + len(changed),
        "quarantine": parent["quarantine"] if same_faults else write("quarantine", batch.quarantined),
        "quarantine_digest": batch.quarantine_digest,
    }
