"""`whystars reviews`: the reviews that hold some words, or that are held aside, with their ids."""

import re
from argparse import Namespace

import pandas as pd

from causal_tasks.commands.arguments import Printed
from causal_tasks.home.manifests import read_manifest
from causal_tasks.report.wording import printable
from causal_tasks.snapshots.choice import find_snapshot
from causal_tasks.snapshots.reviews import load_held, load_reviews

SHOWN = ["review_id", "burst", "entity", "date", "rating", "text"]


def reviews(given: Namespace) -> Printed:
    study, store = given.study, given.store
    snapshot = find_snapshot(store, study, as_of=given.as_of)
    parts = [load_held(store, study, read_manifest(store, study, snapshot.id))]
    parts += [] if given.held else [load_reviews(store, study, snapshot)]
    found = pd.concat([pd.DataFrame({"text": []}, dtype="str"), *parts], ignore_index=True).reindex(
        columns=SHOWN
    )
    # A quote in the report has lost its spacing, and the names in it.
    words = r"\s*".join(
        ".{1,40}" if word == "[name]" else re.escape(word)
        for word in re.split(r"(\[name\])|\s+", given.containing or "")
        if word
    )
    found = found[found["text"].str.contains(words, case=False)]
    shown = found.head(given.most).assign(
        date=lambda own: pd.to_datetime(own["date"]).dt.strftime("%Y-%m-%d")
    )
    listed = shown.astype(object).where(shown.notna(), None).to_dict("records")
    lines = [
        "  ".join(
            printable(str(cell)) for name, cell in review.items() if cell is not None and name != "burst"
        )
        for review in listed
    ]
    lines.append(
        f"Reviews found: {len(found):,}"
        + (f", of which {len(shown):,} are shown." if len(shown) < len(found) else ".")
    )
    return {"snapshot": snapshot.id, "found": len(found), "reviews": listed}, "\n".join(lines)
