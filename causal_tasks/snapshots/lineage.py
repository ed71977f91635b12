"""What a new snapshot owes to earlier ones: which to build on, and the reviews that it keeps."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import pandas as pd

from causal_tasks.errors import Damaged, InputError
from causal_tasks.home.manifests import Manifest, read_manifest, snapshot_ids, snapshot_of, with_last_read
from causal_tasks.home.parts import damage_in
from causal_tasks.home.paths import Paths
from causal_tasks.ingest.edits import carry
from causal_tasks.ingest.rereading import with_todays_rules
from causal_tasks.ingest.rows import field_column
from causal_tasks.ingest.scales import Scale, rescale
from causal_tasks.ingest.values import only
from causal_tasks.snapshots.gate import gate_status, validate
from causal_tasks.snapshots.reads import Read, SourceRead
from causal_tasks.snapshots.reviews import load_held, stored_reviews
from causal_tasks.store import Store
from causal_tasks.study import Study
from causal_tasks.study.addresses import storable

KEPT = [
    "review_id",
    "has_id",
    "source",
    "entity",
    "author",
    "date",
    "rating",
    "text",
    "sides",
    "reading",
    "unended",
]


@dataclass(frozen=True)
class Lineage:
    """`parent` is the latest snapshot, and `base` the latest that did not fail the gate; {} for none.

    `skipped` are the ids of failed snapshots whose reviews `base` lacks. Those accepted since are `revived`.
    `damage` is what is wrong with the reviews of `base`, and `is_whole` says that `parent` has none.
    """

    parent: Manifest
    base: Manifest
    skipped: list[str]
    revived: list[Manifest]
    damage: Damaged | None
    is_whole: bool
    next_id: str


@dataclass(frozen=True)
class Carried:
    """Each source's rows from tonight and from earlier nights, and what to record of the `sources`.

    `needs_base` says that some source keeps its earlier reviews.
    """

    now: list[pd.DataFrame]
    kept: list[pd.DataFrame]
    sources: dict[str, Any]
    outdated: int
    needs_base: bool


def lineage(store: Store, study: Study) -> Lineage:
    parent: Manifest = {}
    base: Manifest = {}
    failed: list[str] = []
    # A deleted snapshot's number is never used again, since its verdict would pass for the new one's. Its
    # records are listed first, so that none is of a snapshot that is too new to be seen below.
    used = [
        key.rpartition("/")[2][:6]
        for folder in (Paths(study.name).reads, Paths(study.name).gates)
        for key in store.keys(folder)
    ]
    ids = snapshot_ids(store, study)
    next_id = f"{max(map(int, filter(str.isdecimal, [*used, *ids])), default=0) + 1:06}"
    for id in reversed(ids):
        manifest = with_last_read(store, study, id)
        parent, snapshot = parent or manifest, snapshot_of(manifest)
        if failed and gate_status(study, store, snapshot) is None:
            with suppress(InputError):  # The fault may have come in on a night that was never checked.
                validate(study, store, snapshot)
        if gate_status(study, store, snapshot) != "failed":
            base = manifest
            break
        failed.insert(0, id)
    earlier = [read_manifest(store, study, id) for id in base.get("skipped", [])]
    revived = [each for each in earlier if gate_status(study, store, snapshot_of(each)) == "accepted"]
    skipped = [each["id"] for each in earlier if each not in revived] + failed
    is_whole = not parent or not damage_in(store, study, [*_reviews_files(parent), parent["quarantine"]])
    return Lineage(
        parent, base, skipped, revived, damage_in(store, study, _reviews_files(base)), is_whole, next_id
    )


def _reviews_files(manifest: Manifest) -> list[str]:
    return [*manifest.get("parts", []), *filter(None, [manifest.get("held")])]


def carried(store: Store, study: Study, past: Lineage, read: Read) -> Carried:
    now, kept, sources, outdated, needs_base = [], [], {}, 0, False
    for name, source in read.sources.items():
        rows, superseded = source.rows.usable, source.last.get("superseded", [])
        needs_base |= source.mode == "append"
        if source.mode == "append" and past.base and not past.damage:
            nights = [
                kept_rows(store, study, each, source, read.scale) for each in (*past.revived, past.base)
            ]
            earlier = pd.concat(nights, ignore_index=True).drop(columns="review_id").assign(source=source.key)
            try:
                both = carry(earlier, rows, superseded, source.crawled)
            except InputError as error:
                raise InputError(f"{name}: {error}") from None
            rows, superseded, outdated = both.now, both.superseded, outdated + both.outdated
            kept.append(both.kept)
        now.append(rows)
        sources[name] = source.record() | {"superseded": superseded}
    return Carried(now, kept, sources, outdated, needs_base)


def kept_rows(
    store: Store, study: Study, manifest: Manifest, source: SourceRead, scale: Scale
) -> pd.DataFrame:
    """A source's reviews in a snapshot, held ones too, as rows on `scale`. A field added since is blank."""
    stored = {name: field_column(place) for place, name in enumerate(manifest["fields"])}
    reviews = stored_reviews(store, study, manifest, [*KEPT, *stored.values()])
    if (held := load_held(store, study, manifest)) is not None:
        reviews = pd.concat([reviews, held[reviews.columns]], ignore_index=True)
    reviews = only(reviews, reviews["source"].isin(source.stored_as))
    if source.crawled and reviews["reading"].hasnans:  # The first release stored addresses as they were.
        named = ("entity", "review_id")
        reviews = reviews.assign(
            **{name: reviews[name].map(storable, na_action="ignore").astype("str") for name in named}
        )
    reviews = with_todays_rules(reviews)
    blank = pd.Series(None, index=reviews.index, dtype="str")
    fields = {
        field_column(place): reviews[stored[name]] if name in stored else blank
        for place, name in enumerate(sorted(study.fields))
    }
    return (
        reviews[KEPT]
        .drop(columns="has_id")
        .assign(
            id=reviews["review_id"].where(reviews["has_id"].astype(bool)),
            date=reviews["date"].astype("datetime64[s]"),
            rating=rescale(reviews["rating"], *snapshot_of(manifest).scale, scale),
            unended=reviews["unended"].eq(True),
            origin=f"snapshot {manifest['id']}",
            **fields,
        )
    )
