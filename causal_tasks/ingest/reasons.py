"""Why a row is left out, and what its owner can do about it."""

from pathlib import PurePath

import pandas as pd

from causal_tasks.ingest.limits import MAX_REVIEW_CHARACTERS

NO_RATING = "the rating is blank"
BAD_RATING = "the rating is not a number"
OFF_SCALE = "the rating is outside the scale"
BAD_DATE = "the date cannot be read"
OVERLONG = "the line has more cells than the header"
STRAY_QUOTE = "a quote opens and is not closed"
BAD_JSON = "the line is not a JSON object"
CUT_SHORT = "the file seems to be cut short in this row"
SUMMARY = "the line is a total or an average"
TOO_LONG = f"the review is over {MAX_REVIEW_CHARACTERS:,} characters"
REMEDIES = {
    SUMMARY: "Remove such lines.",
    TOO_LONG: "Shorten it, or name the right column in `columns: {text: NAME}`.",
    NO_RATING: "Remove unrated rows, or name the right column in `columns: {rating: NAME}`.",
    BAD_RATING: "Write ratings as numbers, or name the right column in `columns: {rating: NAME}`.",
    OFF_SCALE: "Set the source's `scale`, as in `scale: [0, 10]`.",
    BAD_DATE: 'Set the source\'s `date_format`, or do without dates with `columns: {date: ""}`.',
    OVERLONG: "Put quotes around cells that hold the separator.",
    STRAY_QUOTE: 'Close it, and write a quote inside a cell as "".',
    BAD_JSON: "Fix it, or export the file again.",
    CUT_SHORT: "Export the file again. If the row is whole, end it with a line break.",
}


def main_fault(quarantined: pd.DataFrame, quotes: bool = True) -> str:
    """Two sentences: the commonest reason for quarantine with its first place, and the remedy."""
    reason = quarantined["reason"].mode().iloc[0]
    faulty = quarantined[quarantined["reason"] == reason]
    first = faulty.iloc[0]
    # Any other cell may be out of place, and so hold a name.
    cell = first.get({BAD_DATE: "date", BAD_RATING: "rating", OFF_SCALE: "rating"}.get(reason))
    shown = f": {cell[:40]!r}" if quotes and isinstance(cell, str) else ""
    place = f"{PurePath(first['origin']).name}, line {first['line']}{shown}"
    return f"In {len(faulty):,} of them {reason} ({place}). {REMEDIES[reason]}"
