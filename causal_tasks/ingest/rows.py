"""One source's tables as rows with standard columns, each of them usable or quarantined with a reason."""

from collections.abc import Iterable
from dataclasses import dataclass

import pandas as pd
import xxhash

from causal_tasks.errors import InputError
from causal_tasks.ingest import reasons
from causal_tasks.ingest.authors import pseudonym
from causal_tasks.ingest.dates import dates, day_comes_first, is_unknown
from causal_tasks.ingest.limits import MAX_REVIEW_CHARACTERS
from causal_tasks.ingest.names import find_column
from causal_tasks.ingest.pins import pinned_layout
from causal_tasks.ingest.ratings import ratings
from causal_tasks.ingest.reading import Reading
from causal_tasks.ingest.rereading import reading_of
from causal_tasks.ingest.roles import Layout, find_field, mapped, recognise, text_columns
from causal_tasks.ingest.scales import Scale, held_to, infer_scale, rescale
from causal_tasks.ingest.tables import Table
from causal_tasks.ingest.texts import CONS, NEITHER, PROS, review_texts, ungarbled
from causal_tasks.ingest.values import each_distinct, only, strings
from causal_tasks.study.sources import Columns, Source
from causal_tasks.text.contacts import mask_contacts

QUARANTINED_CHARACTERS = 200
MIN_ROWS_FILLED = 20
TAIL_ROWS = 5
_SENTENCE_ENDS = (".", "!", "?", "…", "。", "！", "？")


@dataclass(frozen=True)
class Rows:
    """`usable` has source, origin, id, entity, author (hashed), date, rating, text and `field_<place>`.

    It also has each text's `sides`, whether the row is `unended` and so may have been cut, and the marks of
    the `reading` that made it.
    """

    usable: pd.DataFrame
    quarantined: pd.DataFrame
    reading: Reading


def field_column(place: int) -> str:
    """Fields are stored by place, since SQL would confuse names that differ only in case."""
    return f"field_{place}"


def source_rows(
    tables: Iterable[tuple[str, Table]],
    source: Source,
    fields: tuple[str, ...],
    secret: bytes,
    last: Reading | None = None,
) -> Rows:
    """Ratings stay on the source's own scale. `last` is the reading that pins its columns and its scale."""
    reading = Reading(given=source.columns, date_format=source.date_format)
    parts = (_of_table(*each, source, fields, secret, reading, last) for each in tables)
    rows = pd.concat(parts, ignore_index=True)
    rows[["rating", "low", "top"]] = ratings(rows["written_rating"])
    written = rows["written_date"].rename(reading.roles()["date"] or "date")
    usual = last.day_first if last else None
    rows["date"], shown = dates(written, source.date_format, usual), day_comes_first(written)
    reading.day_first = usual if shown is None else shown
    rows = _within_dates(rows, source, reading)
    reading.scale = source.scale or _scale(rows, source, last)
    low, top = _ends(rows, reading.scale)
    unread = rows["written_date"][rows["date"].isna()].dropna()
    unknown = is_unknown(unread)
    faults = [
        (rows["written_rating"].isna(), reasons.NO_RATING),
        (rows["rating"].isna(), reasons.BAD_RATING),
        (~rows["rating"].between(low, top), reasons.OFF_SCALE),
        (rows.index.isin(unread.index[~unknown]), reasons.BAD_DATE),
    ]
    rows["reason"] = rows["reason"].fillna(pd.Series(None, rows.index, "str").case_when(faults))
    rows["rating"], bad = rescale(rows["rating"], low, top, reading.scale), rows["reason"].notna()
    reading.undated = int((unknown & ~bad[unread.index]).sum())
    usable = rows.drop(columns=["line", "reason", "low", "top", "written_rating", "written_date"])
    usable = only(usable, ~bad).assign(source=source.name, unended=lambda own: own["unended"].eq(True))
    reading.tail = [xxhash.xxh32_hexdigest(text.encode()) for text in usable["text"].tail(TAIL_ROWS)]
    return Rows(usable, _quarantined(only(rows, bad), bool(reading.roles()["author"])), reading)


def _of_table(
    origin: str,
    table: Table,
    source: Source,
    fields: tuple[str, ...],
    secret: bytes,
    reading: Reading,
    last: Reading | None,
) -> pd.DataFrame:
    """Adds to `reading` how this table was read."""
    try:
        frame, layout = _laid_out(table, source, (*fields, *source.where), reading, last)
        for name, values in source.where.items():
            wanted = [value.strip().casefold() for value in values]
            cells = strings(frame[find_column(frame, name)])
            frame = only(frame, each_distinct(cells, lambda own: own.map(str.casefold)).isin(wanted))
        rows = _standard(frame, layout.columns, fields, secret)
        rows = rows.assign(reading=reading_of(layout.columns, source))
    except InputError as error:
        raise InputError(f"{origin}: {error}") from None
    reading.not_selected += len(table.frame) - len(frame)
    reading.ends_lines = bool(table.ends_line) or (table.ends_line is None and bool(last and last.ends_lines))
    if table.encoding and not table.encoding.lower().startswith(("utf", "ascii")):
        reading.encodings = sorted({*reading.encodings, table.encoding})
    faults, end = dict(table.faults), max([0, *table.frame.index[-1:], *table.faults])
    if table.ends_line is False and faults.get(end) in (reasons.STRAY_QUOTE, reasons.BAD_JSON):
        faults[end] = reasons.CUT_SHORT
    rows["unended"] = (rows["line"] == end) & (table.ends_line is False and table.declared)
    if rows["unended"].any() and _seems_cut(table.frame, layout, bool(last and last.ends_lines)):
        rows["reason"] = rows["reason"].mask(rows["unended"], reasons.CUT_SHORT)
    # A faulty line's cells are out of place, so any of them could be a name: keep none.
    left_out = pd.DataFrame({"line": list(faults), "reason": list(faults.values())})
    return (pd.concat([rows, left_out]) if faults else rows).assign(origin=origin)


def _laid_out(
    table: Table, source: Source, fields: tuple[str, ...], reading: Reading, last: Reading | None
) -> tuple[pd.DataFrame, Layout]:
    """Files with one header are read alike, whatever each of them happens to hold."""
    is_pinned = last and (last.given, last.date_format) == (source.columns, source.date_format)
    header = set(table.frame.columns)
    alike = [
        each
        for each in reading.layouts
        if {*mapped(each.columns), *each.ignored} <= header <= {*mapped(each.columns), *each.ignored, *fields}
    ]
    if pinned := alike or (last.layouts if last and is_pinned else []):
        frame, layout = pinned_layout(table, pinned, source.date_format, fields)
    else:
        frame, layout = table.frame, recognise(table.frame, source.columns, source.date_format, fields)
    if layout not in reading.layouts:
        reading.layouts.append(layout)
    return frame, layout


def _seems_cut(frame: pd.DataFrame, layout: Layout, ended_before: bool) -> bool:
    """Whether a last row with no line break was cut short. Some programs end a whole file that way too."""
    cells = frame.iloc[:, -1]
    if pd.isna(cells.iloc[-1]):
        return ended_before or (len(cells) > MIN_ROWS_FILLED and bool(cells.iloc[:-1].notna().all()))
    is_used = frame.columns[-1] not in layout.ignored
    return ended_before and is_used and not cells.iloc[-1].rstrip().endswith(_SENTENCE_ENDS)


def _standard(frame: pd.DataFrame, columns: Columns, fields: tuple[str, ...], secret: bytes) -> pd.DataFrame:
    blank = pd.Series(None, index=frame.index, dtype="str")

    def cells(name: str | None) -> pd.Series:
        return strings(frame[name]) if name else blank

    bodies = text_columns(columns)
    written = [cells(name) for name in (columns.title, *bodies)]
    kept = {
        "id": cells(columns.id),
        "entity": each_distinct(cells(columns.entity), lambda names: ungarbled(names).str.normalize("NFC")),
        "written_date": cells(columns.date),
        "written_rating": cells(columns.rating),
        **{field_column(place): cells(find_field(frame, columns, name)) for place, name in enumerate(fields)},
    }
    lengths = pd.concat([each.str.len() for each in (*written, *kept.values())], axis=1)
    too_long = lengths.sum(axis=1) > MAX_REVIEW_CHARACTERS
    if too_long.any():
        written = [each.mask(too_long) for each in written]
        kept = {
            name: each.mask(each.str.len() > QUARANTINED_CHARACTERS).where(too_long, each)
            for name, each in kept.items()
        }
    sides = "".join({columns.pros: PROS, columns.cons: CONS}.get(name, NEITHER) for name in bodies)
    standard = {
        "line": frame.index,
        "reason": blank.mask(too_long, reasons.TOO_LONG),
        "author": each_distinct(cells(columns.author), lambda names: _pseudonyms(names, secret)),
        **review_texts(written[0], written[1:], sides),
    }
    return pd.DataFrame(standard | kept, copy=False)


def _pseudonyms(names: pd.Series, secret: bytes) -> pd.Series:
    return pd.Series([pseudonym(name, secret) for name in names.tolist()], dtype="str")


def _within_dates(rows: pd.DataFrame, source: Source, reading: Reading) -> pd.DataFrame:
    if not (source.start or source.end):
        return rows
    if not reading.roles()["date"]:
        raise InputError(
            f"{source.file}: `start` and `end` need dates. Name their column in `columns: {{date: NAME}}`."
        )
    days = rows["date"].dt.floor("D")
    wanted = days.between(pd.Timestamp(source.start or "1900"), pd.Timestamp(source.end or "2200"))
    # A row that is faulty, or whose date is, goes on to the quarantine.
    has_bad_date = rows["written_date"].notna() & ~is_unknown(rows["written_date"])
    wanted |= days.isna() & (rows["reason"].notna() | has_bad_date)
    reading.not_selected += int((~wanted).sum())
    return only(rows, wanted)


def _scale(rows: pd.DataFrame, source: Source, last: Reading | None) -> Scale:
    sound = rows[["origin", "date", "rating", "low", "top"]][rows["reason"].isna()]
    if last is None:
        return infer_scale(sound)
    scale = held_to(last.scale, sound, source.file, source.mode == "append")
    # The first release pinned no columns and knew fewer scales, so a wide scale of its choosing is inferred
    # again. A source that appends must keep it, because its stored reviews are on that scale.
    return scale if last.layouts or source.mode == "append" or scale[1] <= 5 else infer_scale(sound)


def _ends(rows: pd.DataFrame, scale: Scale) -> tuple[pd.Series, pd.Series]:
    """The lowest and highest rating of each row's scale: the one that its cell states, or the source's."""
    # A thumb in a column of stars is a misplaced cell. It gets no top, and so is quarantined.
    top = rows["top"].fillna(scale[1]).mask((rows["top"] <= 1) & (scale[1] > 1))
    return rows["low"].fillna(scale[0]), top.mask(top <= rows["low"].fillna(scale[0]), scale[1])


def _quarantined(rows: pd.DataFrame, has_authors: bool) -> pd.DataFrame:
    """The rows with their cells as written. The author's hash stays, so that erasure finds them too."""
    rows = rows.drop(columns=["rating", "low", "top", "date", "sides", "reading", "unended"])
    rows = rows.rename(columns=lambda name: name.removeprefix("written_"))
    # In a row that is out of step, a cell may hold the author's name, or a piece of the text.
    for name in ("date", "rating") if has_authors else ():
        rows[name] = rows[name].where(rows[name].str.contains(r"\d"))
    loose = rows.columns.difference(["line", "origin", "reason", "id", "author", "text"])
    return rows.assign(**{name: mask_contacts(rows[name].astype("str")) for name in loose})
