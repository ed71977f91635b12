"""One source's tables as rows with standard columns, each of them usable or quarantined with a reason."""

from collections.abc import Iterable
from dataclasses import dataclass

import pandas as pd

from causal_tasks.errors import InputError
from causal_tasks.ingest.authors import pseudonym
from causal_tasks.ingest.columns import find_field, recognise, text_columns
from causal_tasks.ingest.dates import dates
from causal_tasks.ingest.limits import MAX_REVIEW_CHARACTERS
from causal_tasks.ingest.ratings import MIN_RUN, Scale, infer_scale, ratings, rescale
from causal_tasks.ingest.tables import Table
from causal_tasks.ingest.texts import review_texts
from causal_tasks.ingest.values import each_distinct, only, strings
from causal_tasks.study.sources import Columns, Source

NO_RATING = "the rating is blank"
BAD_RATING = "the rating is not a number"
OFF_SCALE = "the rating is outside the scale"
BAD_DATE = "the date cannot be read"
OVERLONG = "the line has more cells than the header"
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
}


@dataclass(frozen=True)
class Rows:
    """`usable` has source, origin, id, entity, author (hashed), date, rating, text and `field_<place>`."""

    usable: pd.DataFrame
    quarantined: pd.DataFrame
    scale: Scale


def field_column(place: int) -> str:
    """Fields are stored by place, since SQL would confuse names that differ only in case."""
    return f"field_{place}"


def source_rows(
    tables: Iterable[tuple[str, Table]],
    source: Source,
    columns: Columns,
    fields: tuple[str, ...],
    secret: bytes,
    pinned: Scale | None = None,
) -> Rows:
    """Ratings stay on the source's own scale: the one it declares, or `pinned`, or what its ratings show."""
    rows = _gather(tables, columns, fields, secret)
    rows["rating"], rows["top"] = ratings(rows["written_rating"])
    rows["date"] = dates(rows["written_date"].rename(columns.date or "date"), source.date_format)
    low, high = scale = source.scale or _scale(rows, source, pinned)
    top = rows["top"].where(rows["top"] > low, high)
    rows["reason"] = rows["reason"].fillna(_reasons(rows, low, top))
    rows["rating"] = rescale(rows["rating"], low, top, scale)
    bad = rows["reason"].notna()
    quarantined = only(rows.drop(columns=["author", "rating", "top", "date"]), bad)
    usable = rows.drop(columns=["line", "reason", "top", "written_rating", "written_date"])
    quarantined = quarantined.rename(columns=lambda name: name.removeprefix("written_"))
    return Rows(only(usable, ~bad).assign(source=source.name), quarantined, scale)


def _gather(
    tables: Iterable[tuple[str, Table]], columns: Columns, fields: tuple[str, ...], secret: bytes
) -> pd.DataFrame:
    parts = []
    for origin, table in tables:
        try:
            parts.append(_standard(table.frame, columns, fields, secret).assign(origin=origin))
        except InputError as error:
            raise InputError(f"{origin}: {error}") from None
        for reason, lines in ((OVERLONG, table.overlong), (SUMMARY, table.summaries)):
            if lines:  # Their cells are out of place, so any of them could be a name: keep none.
                parts.append(pd.DataFrame({"line": lines, "origin": origin, "reason": reason}))
    return pd.concat(parts, ignore_index=True)


def _standard(frame: pd.DataFrame, given: Columns, fields: tuple[str, ...], secret: bytes) -> pd.DataFrame:
    columns = recognise(frame, given)
    blank = pd.Series(None, index=frame.index, dtype="str")

    def cells(name: str | None) -> pd.Series:
        return strings(frame[name]) if name else blank

    kept = {field_column(place): cells(find_field(frame, columns, name)) for place, name in enumerate(fields)}
    title = frame[columns.title] if columns.title else blank
    texts = review_texts(title, [frame[name] for name in text_columns(columns)])
    too_long = texts.str.len() > MAX_REVIEW_CHARACTERS
    standard = {
        "line": frame.index,
        "reason": blank.mask(too_long, TOO_LONG),
        "id": cells(columns.id),
        "entity": each_distinct(cells(columns.entity), lambda names: names.str.normalize("NFC")),
        "author": each_distinct(cells(columns.author), lambda names: _pseudonyms(names, secret)),
        "written_date": cells(columns.date),
        "written_rating": cells(columns.rating),
        "text": texts.mask(too_long, texts[too_long].str[:200]) if too_long.any() else texts,
    }
    return pd.DataFrame(standard | kept, copy=False)


def _pseudonyms(names: pd.Series, secret: bytes) -> pd.Series:
    return pd.Series([pseudonym(name, secret) for name in names.tolist()], dtype="str")


def _scale(rows: pd.DataFrame, source: Source, pinned: Scale | None) -> Scale:
    seen = infer_scale(rows)
    if pinned and source.mode == "append" and len(rows) < MIN_RUN:
        return pinned  # A quiet night says too little about the scale.
    if pinned and pinned[1] != seen[1] and rows["rating"].nunique() > 1:
        raise InputError(
            f"{source.file}: ratings went up to {pinned[1]:g} in the last snapshot, and now seem to go up to "
            f"{seen[1]:g}. Set the source's `scale` in a study file, or start afresh with another --home."
        )
    return pinned if pinned and pinned[1] == seen[1] else seen


def _reasons(rows: pd.DataFrame, low: float, top: pd.Series) -> pd.Series:
    """The first fault of each row, or null."""
    return pd.Series(None, index=rows.index, dtype="str").case_when(
        [
            (rows["written_rating"].isna(), NO_RATING),
            (rows["rating"].isna(), BAD_RATING),
            (~rows["rating"].between(low, top), OFF_SCALE),
            (rows["written_date"].notna() & rows["date"].isna(), BAD_DATE),
        ]
    )


def main_fault(quarantined: pd.DataFrame) -> str:
    """Two sentences: the commonest reason for quarantine with its first place, and the remedy."""
    reason = quarantined["reason"].mode().iloc[0]
    faulty = quarantined[quarantined["reason"] == reason]
    first = faulty.iloc[0]
    cell = first["date" if reason == BAD_DATE else "rating"]
    shown = f": {cell[:40]!r}" if isinstance(cell, str) else ""
    return (
        f"In {len(faulty):,} of them {reason} ({first['origin']}, line {first['line']}{shown}). "
        f"{REMEDIES[reason]}"
    )
