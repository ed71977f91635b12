"""Reads a study's sources into a snapshot. The data is written first, and the manifest makes it visible."""

from dataclasses import asdict, dataclass, replace
from datetime import UTC, datetime

import pandas as pd
import pyarrow as pa

from causal_tasks.errors import InputError
from causal_tasks.home.former_names import former_name
from causal_tasks.home.manifests import Manifest, Snapshot, snapshot_of
from causal_tasks.home.parts import damage_in, write_part
from causal_tasks.home.paths import Paths
from causal_tasks.ingest.boilerplate import SAMPLE_REVIEWS, find_boilerplate
from causal_tasks.ingest.bursts import find_bursts, summarise
from causal_tasks.ingest.merge import Batch, changes, differences, merge
from causal_tasks.ingest.values import only
from causal_tasks.snapshots.account import Account, account_of
from causal_tasks.snapshots.identities import erasure_keys
from causal_tasks.snapshots.lineage import Lineage, carried, lineage
from causal_tasks.snapshots.losses import refuse_blanks, refuse_loss
from causal_tasks.snapshots.reads import Read, read_sources
from causal_tasks.snapshots.reviews import part_paths
from causal_tasks.snapshots.source_files import SourceFiles
from causal_tasks.store import Store, document
from causal_tasks.study import Study

# Past this many stored rows per review, replaying the parts costs more than starting again from one.
MAX_ROWS_PER_REVIEW = 3


@dataclass(frozen=True)
class Ingested(Account):
    """`snapshot.reviews` also counts what appended sources gave on earlier nights."""

    snapshot: Snapshot
    changed: bool


def ingest(study: Study, store: Store, frame: pd.DataFrame | None = None) -> Ingested:
    """Snapshot the study's sources, or `frame` in their place. Unchanged content keeps its snapshot."""
    if name := former_name(store, study):
        raise InputError(
            f"This study's reviews are stored under the name '{name}'. Add `name: {name}` to it."
        )
    past, files = lineage(store, study), SourceFiles(study if frame is None else None)
    fingerprint = files.fingerprint(erasure_keys(store, study))
    if fingerprint and past.parent.get("fingerprint") == fingerprint and not past.revived and past.is_whole:
        return _ingested(past.parent, changed=False)
    with files.unchanged():
        read = read_sources(study, store, frame, files, past.base)
    if not past.damage:
        refuse_blanks(store, study, past.base, read)
    done = _take(store, study, read, past, fingerprint)
    pa.default_memory_pool().release_unused()  # The same process may go on to fit models.
    return done


def _take(store: Store, study: Study, read: Read, past: Lineage, fingerprint: str | None) -> Ingested:
    """If another run takes the next number first, build on its snapshot."""
    while True:
        rows = carried(store, study, past, read)
        batch = merge(rows.now, rows.kept, read.quarantined, read.scale, tuple(sorted(study.fields)))
        differing = _differences(store, study, batch, past.base)
        if past.damage and rows.needs_base and batch.digest != past.base["digest"]:
            raise past.damage
        if differing is not None and differing["place"].hasnans:
            refuse_loss(store, study, past.base, read, batch)
        batch = _without_bursts(study, batch, differing)
        changed = _differs(batch, read, past)
        facts: Manifest = {
            "fingerprint": fingerprint,
            "sources": rows.sources,
            "crawls": read.crawls,
            "skipped": [id for id in past.skipped if changed or id != past.parent["id"]],
            "accepted": batch.accepted,
            "duplicates": batch.duplicates + rows.outdated,
            "quarantined": len(batch.quarantined) + batch.held_tonight,
            "outdated": rows.outdated,
            "erased": read.erased,
            "fault": batch.fault,
        }
        if changed and (past.parent is not past.base or len(batch.held)):
            differing = _differences(store, study, batch, past.parent)
        manifest = (_write_data(store, study, batch, past, differing) if changed else past.parent) | facts
        if not changed or store.create(Paths(study.name).manifest(manifest["id"]), document(manifest)):
            store.write(
                Paths(study.name).last_read(manifest["id"]), document(facts | {"states": read.states})
            )
            return _ingested(manifest, changed)
        past = lineage(store, study)


def _differences(store: Store, study: Study, batch: Batch, manifest: Manifest) -> pd.DataFrame | None:
    """None if there is no such snapshot, or it cannot be read."""
    if not manifest.get("parts") or damage_in(store, study, manifest["parts"]):
        return None
    return differences(batch.reviews, part_paths(store, study, manifest))


def _without_bursts(study: Study, batch: Batch, differing: pd.DataFrame | None) -> Batch:
    if "copies" in study.quality.skip:
        return batch
    reviews = batch.reviews
    new = reviews.index.isin(reviews.index if differing is None else differing["place"][differing["is_new"]])
    bursts = find_bursts(reviews, new, batch.scale, study.quality.release)
    held = reviews.loc[bursts.index].assign(burst=bursts)
    return replace(batch, reviews=only(reviews, ~reviews.index.isin(bursts.index)), held=held)


def _differs(batch: Batch, read: Read, past: Lineage) -> bool:
    parent = past.parent
    if not past.is_whole or (parent.get("digest"), parent.get("held_digest")) != (
        batch.digest,
        batch.held_digest,
    ):
        return True
    if any(source.is_stored_otherwise for source in read.sources.values()):
        return True
    # A crawl does not meet last night's faulty rows again, which is no change unless they failed the gate.
    quiet = read.crawls and batch.quarantined.empty and parent is past.base
    return not quiet and parent["quarantine_digest"] != batch.quarantine_digest


def _ingested(manifest: Manifest, changed: bool) -> Ingested:
    return Ingested(**vars(account_of(manifest)), snapshot=snapshot_of(manifest), changed=changed)


def _write_data(
    store: Store, study: Study, batch: Batch, past: Lineage, differing: pd.DataFrame | None
) -> Manifest:
    """Store the reviews that differ from the parent snapshot's, and return the manifest that lists them."""
    id, parent = past.next_id, past.parent
    parts, stored_rows = [], 0
    limit = MAX_ROWS_PER_REVIEW * len(batch.reviews)
    if differing is not None and parent["fields"] == sorted(study.fields) and parent["stored_rows"] < limit:
        parts, stored_rows = parent["parts"], parent["stored_rows"]
    changed = changes(batch.reviews, differing if parts else None)
    if len(changed):
        parts = [*parts, write_part(store, study, "reviews", id, changed.assign(sequence=int(id)))]
    quarantine = parent.get("quarantine", "")
    if parent.get("quarantine_digest") != batch.quarantine_digest or damage_in(store, study, [quarantine]):
        quarantine = write_part(store, study, "quarantine", id, batch.quarantined)
    return {
        "id": id,
        "parent": parent.get("id"),
        "ingested_at": datetime.now(UTC).isoformat(timespec="seconds"),
        "digest": batch.digest,
        "reviews": len(batch.reviews),
        "scale": batch.scale,
        "fields": sorted(study.fields),
        "parts": parts,
        "stored_rows": stored_rows + len(changed),
        "boilerplate": find_boilerplate(batch.sample(SAMPLE_REVIEWS)),
        "quarantine": quarantine,
        "quarantine_digest": batch.quarantine_digest,
        "held": write_part(store, study, "held", id, batch.held) if len(batch.held) else None,
        "held_digest": batch.held_digest,
        "bursts": [asdict(burst) for burst in summarise(batch.held)] if len(batch.held) else [],
    }
