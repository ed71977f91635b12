"""Stopping a night that would lose reviews by accident."""

from typing import Any

import pandas as pd
import xxhash

from causal_tasks.errors import InputError
from causal_tasks.ingest.merge import Batch
from causal_tasks.ingest.reasons import CUT_SHORT, REMEDIES
from causal_tasks.ingest.rereading import reread
from causal_tasks.snapshots.lineage import kept_rows
from causal_tasks.snapshots.reads import Read, SourceRead
from causal_tasks.snapshots.reviews import stored_reviews
from causal_tasks.store import Store
from causal_tasks.study import Study

MAX_UNDATED_LOSS = 0.1
MAX_SHRINKAGE, MIN_SHRINKAGE = 0.05, 10
MIN_FILLED = 0.9
MIN_ROWS = 5


def refuse_loss(store: Store, study: Study, base: dict[str, Any], read: Read, batch: Batch) -> None:
    """Stop if a file is cut short, or if a source with no `mode` has lost more than a few reviews."""
    before = stored_reviews(store, study, base, ["review_id", "source", "date", "reading"])
    for name, source in read.sources.items():
        is_cut = (source.rows.quarantined["reason"] == CUT_SHORT).any()
        if source.mode == "append" or (source.mode == "replace" and not is_cut):
            continue
        had, now = before[before["source"].isin(source.stored_as)], source.rows.usable
        lost = had[~had["review_id"].isin(batch.reviews["review_id"])]
        if not lost["reading"].isin(now["reading"].unique()).all():
            kept = kept_rows(store, study, base, source, read.scale)
            kept = kept[kept["review_id"].isin(lost["review_id"])]
            lost = kept.drop(reread(kept, now)[0])
        drop = f"This run would drop {len(lost):,} of the {len(had):,} reviews in snapshot {base['id']}."
        if is_cut and len(lost) > 1:
            raise InputError(
                f"{name}: it seems to be cut short in its last row. {drop} {REMEDIES[CUT_SHORT]}"
            )
        if source.mode is None and len(lost) and (cause := _cause(source, had, lost)):
            raise InputError(
                f"{name}: {cause}. {drop} To keep them, give the source `mode: append`, or pass "
                "--mode append. To drop them, use `mode: replace` or --mode replace."
            )


def _cause(source: SourceRead, had: pd.DataFrame, lost: pd.DataFrame) -> str | None:
    now, oldest = source.rows.usable, had["date"].min()
    if (lost["date"] == oldest).any() and not (now["date"] <= oldest).any():
        return f"its oldest reviews, from {oldest:%Y-%m-%d}, are gone"
    if vanished := sorted(set(source.last["files"]) - set(source.files)):
        return f"the file {vanished[0]} is gone"
    if pd.isna(oldest) and len(lost) > MAX_UNDATED_LOSS * len(had):
        return "reviews are gone, and no date says which"
    tail = source.last.get("reading", {}).get("tail", [])
    # If the newest reviews are the ones that are gone, the gate will say so.
    lacks_end = (
        len(tail) > 1 and not lost["date"].max() > now["date"].max() and len(now) <= len(had) - len(tail)
    )
    lacks_end = lacks_end and not {*tail} & {
        xxhash.xxh32_hexdigest(text.encode()) for text in now["text"].tolist()
    }
    if lacks_end or min(len(lost), len(had) - len(now)) > max(MIN_SHRINKAGE, MAX_SHRINKAGE * len(had)):
        return "it has shrunk, as if it were cut short or an older copy; if so, export it again"
    return None


def refuse_blanks(store: Store, study: Study, base: dict[str, Any], read: Read) -> None:
    """Stop if a source's entities or dates have all gone blank, though the study still wants them."""
    for name, source in read.sources.items():
        now, given = source.rows.usable, source.rows.reading.given
        blank = [role for role in ("entity", "date") if getattr(given, role) != "" and not now[role].count()]
        if blank and len(now) >= MIN_ROWS and "scale" in source.last:
            before = stored_reviews(store, study, base, ["source", *blank])
            filled = before[before["source"].isin(source.stored_as)][blank].notna().mean()
            if gone := list(filled.index[filled >= MIN_FILLED]):
                raise InputError(
                    f"{name}: no review has its {' or its '.join(gone)}, which those in snapshot "
                    f"{base['id']} had. Fix the export, or name the column in "
                    f'`columns: {{{gone[0]}: NAME}}`. A name of "" does without the role.'
                )
