"""What a new snapshot owes to earlier ones: the reviews that it keeps, and those it may not drop unasked."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import pandas as pd

from causal_tasks.errors import InputError
from causal_tasks.ingest.merge import differences
from causal_tasks.ingest.rows import Rows, field_column
from causal_tasks.ingest.values import only
from causal_tasks.stages.snapshots import (
    part_paths,
    read_manifest,
    snapshot_ids,
    snapshot_of,
    stored_reviews,
    study_key,
)
from causal_tasks.stages.validate import gate_status, validate
from causal_tasks.store import Store
from causal_tasks.study import Study

Manifest = dict[str, Any]

KEPT = ["review_id", "has_id", "source", "entity", "author", "date", "rating", "text"]
MAX_UNDATED_LOSS = 0.1


@dataclass(frozen=True)
class Lineage:
    """`parent` is the latest snapshot, and `base` the latest that did not fail the gate; {} for none.

    `skipped` are the ids of failed snapshots whose reviews `base` lacks. Those accepted since are `revived`.
    """

    parent: Manifest
    base: Manifest
    skipped: list[str]
    revived: list[Manifest]


def last_read_key(study: Study, id: str) -> str:
    """The latest read that gave this snapshot. Written after it, so a crawl's state is never ahead of it."""
    return study_key(study, f"reads/{id}.json")


def lineage(store: Store, study: Study) -> Lineage:
    parent: Manifest = {}
    base: Manifest = {}
    failed: list[str] = []
    for id in reversed(snapshot_ids(store, study)):
        manifest = read_manifest(store, study, id)
        if store.exists(last_read_key(study, id)):
            manifest |= store.read_json(last_read_key(study, id))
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
    return Lineage(parent, base, [each["id"] for each in earlier if each not in revived] + failed, revived)


def kept_rows(store: Store, study: Study, past: Lineage, sources: dict[str, Any]) -> list[Rows]:
    """The earlier reviews of appended sources, oldest first. A field added since is blank in them."""
    keys = [source["key"] for source in sources.values() if source["mode"] == "append"]
    if not (keys and past.base):
        return []
    return [_as_rows(store, study, manifest, keys) for manifest in (*past.revived, past.base)]


def _as_rows(store: Store, study: Study, manifest: Manifest, keys: list[str]) -> Rows:
    stored = {name: field_column(place) for place, name in enumerate(manifest["fields"])}
    reviews = stored_reviews(store, study, manifest, [*KEPT, *stored.values()])
    reviews = only(reviews, reviews["source"].isin(keys))
    blank = pd.Series(None, index=reviews.index, dtype="str")
    fields = {
        field_column(place): reviews[stored[name]] if name in stored else blank
        for place, name in enumerate(sorted(study.fields))
    }
    usable = reviews[KEPT[2:]].assign(
        id=reviews["review_id"].where(reviews["has_id"].astype(bool)),
        date=reviews["date"].astype("datetime64[s]"),
        origin=f"snapshot {manifest['id']}",
        **fields,
    )
    return Rows(usable, pd.DataFrame(), snapshot_of(manifest).scale)


def refuse_loss(
    store: Store, study: Study, base: Manifest, sources: dict[str, Any], now: pd.DataFrame
) -> None:
    """Stop if a source with no `mode` looks like a rolling export, whose past would be lost."""
    undecided = {name: source for name, source in sources.items() if source["mode"] is None}
    if not (base and undecided):
        return
    before = stored_reviews(store, study, base, ["identity", "source", "date"])
    differing = differences(now, part_paths(store, study, base))
    before["lost"] = before["identity"].isin(differing["identity"][differing["place"].isna()])
    files = {source["key"]: source["files"] for source in base["sources"].values()}
    for name, source in undecided.items():
        had = before[before["source"] == source["key"]]
        lost = had[had["lost"]]
        if lost.empty:
            continue
        oldest, vanished = had["date"].min(), sorted(set(files[source["key"]]) - set(source["files"]))
        if (lost["date"] == oldest).any() and not (
            now["date"][now["source"] == source["key"]] <= oldest
        ).any():
            cause = f"its oldest reviews, from {oldest:%Y-%m-%d}, are gone"
        elif vanished:
            cause = f"the file {vanished[0]} is gone"
        elif pd.isna(oldest) and len(lost) > MAX_UNDATED_LOSS * len(had):
            cause = "reviews are gone, and no date says which"
        else:
            continue
        raise InputError(
            f"{name}: {cause}. This run would drop {len(lost):,} of the {len(had):,} reviews in snapshot "
            f"{base['id']}. To keep them, give the source `mode: append`, or pass --mode append. "
            "To drop them, use `mode: replace` or --mode replace."
        )
