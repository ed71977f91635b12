"""CSV as people save it: any usual separator, under any title rows."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from itertools import islice
from statistics import median_high

import pandas as pd

from causal_tasks.errors import InputError
from causal_tasks.ingest.limits import CELLS_AT_ONCE, MAX_CELL_CHARACTERS, check_columns

SEPARATORS = ",;\t|"
LAYOUT_SAMPLE_LINES = 500
_NUMBER = re.compile(r"[\d.,/ -]*\d")


def read_delimited(text: io.TextIOWrapper) -> tuple[pd.DataFrame, tuple[int, ...]]:
    """The cells as text, indexed by line, and the lines left out for being wider than the header."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_CELL_CHARACTERS))
    separator, start = _layout(list(islice(_lines(text), LAYOUT_SAMPLE_LINES)))
    text.seek(0)
    return _collect(_records(islice(_lines(text), start, None), separator, start))


def _lines(text: io.TextIOWrapper) -> Iterator[str]:
    while line := text.readline(MAX_CELL_CHARACTERS):
        if len(line) == MAX_CELL_CHARACTERS:
            raise InputError(f"a line is over {MAX_CELL_CHARACTERS:,} characters. Shorten or remove it.")
        yield line.lstrip("\ufeff")


def _extent(row: list[str]) -> int:
    """How many cells a row has, up to its last that is not blank."""
    return next((place for place in range(len(row), 0, -1) if row[place - 1].strip()), 0)


def _layout(head: list[str]) -> tuple[str, int]:
    """The separator under which most rows fit a header, and the number of lines above that header."""
    if not any(line.strip(SEPARATORS + ' \n"') for line in head):
        raise InputError("the file is empty. Export it again with a header and rows.")
    if "\0" in head[0]:
        raise InputError("this is not CSV or JSON text. Save it in UTF-8, or set the source's `encoding`.")
    best, layout = (0.0, 0), (",", 0)
    for separator in SEPARATORS:
        reader = csv.reader(head, delimiter=separator, skipinitialspace=True)
        rows, start = [], 0
        try:
            for row in reader:
                if _extent(row):
                    rows.append((start, row))
                start = reader.line_num
        except csv.Error:
            continue
        usual = max(2, median_high([_extent(row) for _, row in rows] or [0]))
        for place, (_, header) in enumerate(rows):
            filled = sum(bool(cell.strip()) for cell in header)
            if _extent(header) >= usual and filled > max(1, usual // 2):
                fitting = sum(len(row) > 1 and _extent(row) <= len(header) for _, row in rows[place:])
                if (score := (fitting / len(rows), filled)) > best:
                    best, layout = score, (separator, _header_line(rows[: place + 1]))
                break
    return layout


def _header_line(rows: list[tuple[int, list[str]]]) -> int:
    """The last row's line, unless it holds numbers: then it is data, too wide for a row of names above it."""

    def are_names(row: list[str]) -> bool:
        return _extent(row) > 1 and not any(_NUMBER.fullmatch(cell) or cell.endswith(":") for cell in row)

    start, last = rows[-1]
    if not any(_NUMBER.fullmatch(cell) for cell in last):
        return start
    return next((line for line, row in reversed(rows) if are_names(row)), start)


def _records(lines: Iterable[str], separator: str, skipped: int) -> Iterator[tuple[int, list[str]]]:
    """Each record with the line that it starts on. A stray quote never swallows the rows after it."""
    pending: list[str] = []

    def remembered() -> Iterator[str]:
        for line in lines:
            pending.append(line)
            yield line

    reader = csv.reader(remembered(), delimiter=separator, skipinitialspace=True, strict=True)
    while True:
        start = skipped + reader.line_num + 1
        try:
            row = next(reader)
        except StopIteration:
            return
        except csv.Error as error:
            if "field limit" in str(error):
                raise InputError(
                    f"the cell on line {start} is over {MAX_CELL_CHARACTERS:,} characters, or its quote is "
                    "not closed. Shorten or close it."
                ) from None
            if len(pending) > 1 or pending[0].count('"') % 2:
                raise InputError(
                    f"a quote opens on line {start} and is not closed. "
                    'Close it, and write a quote inside a cell as "".'
                ) from None
            row = next(csv.reader(pending, delimiter=separator, skipinitialspace=True))
        pending.clear()
        if "".join(row).strip():
            yield start, row


def _collect(records: Iterator[tuple[int, list[str]]]) -> tuple[pd.DataFrame, tuple[int, ...]]:
    _, header = next(records)
    width = _extent(header)
    check_columns(width)
    frames, overlong = [], []
    while batch := list(islice(records, CELLS_AT_ONCE // width)):
        rows = {}
        for line, row in batch:
            if len(row) > len(header) and _extent(row) > len(header):
                overlong.append(line)
            elif row != header:  # Files joined end to end repeat their header.
                rows[line] = row if len(row) == width else (row + [""] * width)[:width]
        cells = pd.DataFrame(list(rows.values()), index=list(rows), columns=range(width), dtype="str")
        frames.append(cells.mask(cells == ""))
    names = [name.strip() or f"column {place}" for place, name in enumerate(header[:width], 1)]
    frame = pd.concat(frames).set_axis(names, axis=1) if frames else pd.DataFrame(columns=names)
    return frame, tuple(overlong)
