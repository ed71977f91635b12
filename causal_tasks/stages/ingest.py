"""Sources to a snapshot. Data is written first; creating the numbered manifest is what publishes it."""

import hashlib
import secrets
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

import pandas as pd

from causal_tasks.bundle import PACKAGE, query
from causal_tasks.errors import InputError
from causal_tasks.ingest.merge import Batch, changes, merge
from causal_tasks.ingest.rows import source_rows
from causal_tasks.ingest.tables import Table, find_files, numbered, scan_table
from causal_tasks.sources import Source
from causal_tasks.stages.snapshots import (
    Snapshot,
    manifest_key,
    read_manifest,
    snapshot_ids,
    snapshot_of,
    study_key,
)
from causal_tasks.store import Store, document
from causal_tasks.study import Study

Manifest = dict[str, Any]

FRAME = "the frame"
# Past this many stored rows per review, replaying the parts costs more than starting again from one.
MAX_ROWS_PER_REVIEW = 3


@dataclass(frozen=True)
class Ingested:
    """The counts describe this read: read = accepted + duplicates + quarantined."""

    snapshot: Snapshot
    read: int
    accepted: int
    duplicates: int
    quarantined: int
    changed: bool


def ingest(study: Study, store: Store, frame: pd.DataFrame | None = None) -> Ingested:
    """Snapshot the study's sources, or `frame` in their place. Unchanged content keeps its snapshot."""
    parent = _latest(store, study)
    fingerprint = _fingerprint(study) if frame is None else None
    if parent and fingerprint and parent["fingerprint"] == fingerprint:
        return _ingested(parent, changed=False)
    batch, scales = _read(study, store, frame, parent)
    facts: Manifest = {
        "digest": batch.digest,
        "quarantine_digest": batch.quarantine_digest,
        "fingerprint": fingerprint,
        "scale": batch.scale,
        "source_scales": scales,
        "fields": sorted(study.fields),
        "accepted": len(batch.reviews),
        "duplicates": batch.duplicates,
        "quarantined": len(batch.quarantined),
    }
    while True:
        parent = _latest(store, study)
        if parent and all(parent[name] == facts[name] for name in ("digest", "quarantine_digest")):
            return _ingested(parent | facts, changed=False)
        manifest = facts | _write_data(store, study, batch, parent)
        if store.create(manifest_key(study, manifest["id"]), document(manifest)):
            return _ingested(manifest, changed=True)


def _ingested(manifest: Manifest, changed: bool) -> Ingested:
    accepted, duplicates, quarantined = (manifest[name] for name in ("accepted", "duplicates", "quarantined"))
    read = accepted + duplicates + quarantined
    return Ingested(snapshot_of(manifest), read, accepted, duplicates, quarantined, changed)


def _latest(store: Store, study: Study) -> Manifest | None:
    ids = snapshot_ids(store, study)
    return read_manifest(store, study, ids[-1]) if ids else None


def _fingerprint(study: Study) -> str:
    """Of all that a read depends on: the files, the settings and the code that reads."""
    settings = study.model_dump_json(include={"sources", "columns", "covariates", "segments"})
    total = hashlib.sha256((settings + query("merge")).encode())
    code = sorted((PACKAGE / "ingest").glob("*.py"))
    for path in code + [path for source in study.sources for path in find_files(source.file)]:
        try:
            with path.open("rb") as file:
                total.update(hashlib.file_digest(file, "sha256").digest())
        except OSError as error:
            raise InputError(f"Cannot read {path}: {error.strerror}. Check its permissions.") from None
    return total.hexdigest()


def _read(
    study: Study, store: Store, frame: pd.DataFrame | None, parent: Manifest | None
) -> tuple[Batch, dict[str, Any]]:
    """The merged reviews, and each source's scale by its file name, to be pinned for the next read."""
    if frame is not None and frame.empty:
        raise InputError("The frame is empty. Give it a row for each review.")
    if frame is None and not study.sources:
        raise InputError(f"'{study.name}' has no sources. Add `sources: [{{file: reviews.csv}}]`.")
    sources = study.sources if frame is None else study.sources[:1] or (Source(file=FRAME),)
    pinned = parent["source_scales"] if parent else {}
    fields, secret = tuple(sorted(study.fields)), _secret(store, study)
    read = []
    for source in sources:
        tables = _tables(source) if frame is None else [(FRAME, Table(numbered(frame)))]
        scale = pinned.get(source.file)
        read.append(source_rows(tables, source, study.columns, fields, secret, scale and tuple(scale)))
    return merge(read, fields), {source.file: rows.scale for source, rows in zip(sources, read, strict=True)}


def _tables(source: Source) -> Iterator[tuple[str, Table]]:
    for path in find_files(source.file):
        yield str(path), scan_table(path, source.encoding)


def _secret(store: Store, study: Study) -> bytes:
    """The random key under which reviewers are hashed, made at the first read."""
    key = study_key(study, "author-key.json")
    if not store.exists(key):
        store.create(key, document({"key": secrets.token_hex(32)}))
    return bytes.fromhex(store.read_json(key)["key"])


def _write_data(store: Store, study: Study, batch: Batch, parent: Manifest | None) -> Manifest:
    """Store what changed since `parent`, under names that no other run uses, and say where it is."""
    sequence = int(parent["id"]) + 1 if parent else 1
    parts, stored_rows = [], 0
    limit = MAX_ROWS_PER_REVIEW * len(batch.reviews)
    if parent and parent["fields"] == sorted(study.fields) and parent["stored_rows"] < limit:
        parts, stored_rows = parent["parts"], parent["stored_rows"]
    changed = changes(batch.reviews, [store.path(study_key(study, part)) for part in parts])

    def write(folder: str, rows: pd.DataFrame) -> str:
        name = f"{folder}/{sequence:06}-{secrets.token_hex(4)}.parquet"
        content = rows.to_parquet(index=False, compression="zstd", row_group_size=50_000)
        store.write(study_key(study, name), content)
        return name

    if len(changed):
        parts = [*parts, write("reviews", changed.assign(sequence=sequence))]
    same_faults = parent and parent["quarantine_digest"] == batch.quarantine_digest
    return {
        "id": f"{sequence:06}",
        "parent": parent and parent["id"],
        "parts": parts,
        "stored_rows": stored_rows + len(changed),
        "quarantine": parent["quarantine"]
        if parent and same_faults
        else write("quarantine", batch.quarantined),
        "ingested_at": datetime.now(UTC).isoformat(timespec="seconds"),
    }
