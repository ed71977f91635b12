"""CSV as people save it: any usual separator, under any title rows.

A file is read in blocks. Arrow parses the regular ones. It neither counts lines nor reports a stray quote,
so any other block goes through the `csv` module, which is several times slower.
"""

import csv
import io
import re
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import chain, islice, zip_longest
from statistics import median_high
from typing import NamedTuple, TextIO

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from causal_tasks.errors import InputError
from causal_tasks.ingest.limits import MAX_RECORD_CHARACTERS, check_columns
from causal_tasks.ingest.reasons import OVERLONG, STRAY_QUOTE

SEPARATORS = ",;\t|"
LAYOUT_SAMPLE_LINES = 500
BLOCK_CHARACTERS = 500_000
MAX_BLOCK_CHARACTERS = 1_000_000
BLOCKS_AT_ONCE = 32
# The lines after a stray quote are read again. This bounds how often, for a file made of such quotes.
MAX_REREADS = 20
EMPTY = "the file is empty. Export it again with a header and rows."
_FIGURE = re.compile(r"\d[\d.,/:-]*")
_DIGITS = re.compile(r"[\d.,]+")
_NUMBER = re.compile(r"[\d.,/ -]*\d")


class _Rows(NamedTuple):
    """`starts` are counted from the block's first line, which is 1, and `faults` from the file's."""

    columns: list[pa.Array]
    starts: np.ndarray
    lines: int
    faults: dict[int, str]


def read_delimited(text: TextIO) -> tuple[pd.DataFrame, dict[int, str]]:
    """The cells as text, indexed by line, and the reason for each line that is left out."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_RECORD_CHARACTERS))
    separator, start = _layout(list(islice(_lines(text), LAYOUT_SAMPLE_LINES)))
    text.seek(0)
    records = _records(islice(_lines(text), start, None), separator, start)
    line, done, header = next((each for each in records if each[2] is None or _extent(each[2])), (0, 0, []))
    if not header:
        raise InputError(f"in the header, on line {line}, {STRAY_QUOTE}. Close it." if line else EMPTY)
    check_columns(width := _extent(header))
    names = [name.strip() or f"column {place}" for place, name in enumerate(header[:width], 1)]
    tables, starts, faults = [], [], dict[int, str]()
    blocks = _blocks(text, partial(_regular, separator=separator, header=header))
    for block, regular in blocks:
        rows = regular or _irregular(chain([block], (each for each, _ in blocks)), separator, header, done)
        tables.append(pa.table(rows.columns[:width], names=list(map(str, range(width)))))
        starts.append(done + rows.starts)
        faults |= rows.faults
        done += rows.lines
    if not tables:
        return pd.DataFrame(columns=names), {}
    frame = pa.concat_tables(tables).to_pandas()
    return frame.set_axis(names, axis=1).set_axis(np.concatenate(starts)), faults


def _lines(text: TextIO) -> Iterator[str]:
    while line := text.readline(MAX_RECORD_CHARACTERS):
        if len(line) == MAX_RECORD_CHARACTERS:
            raise InputError(f"a line is over {MAX_RECORD_CHARACTERS:,} characters. Shorten or remove it.")
        yield line.lstrip("\ufeff")


def _extent(row: list[str]) -> int:
    """How many cells a row has, up to its last that is not blank."""
    return next((place for place in range(len(row), 0, -1) if row[place - 1].strip()), 0)


def _layout(head: list[str]) -> tuple[str, int]:
    """The separator under which most rows fit a header, and the number of lines above that header."""
    if not any(line.strip(SEPARATORS + ' \n"') for line in head):
        raise InputError(EMPTY)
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
    """The line of the last row. If that row holds numbers it is data, and a row of names above it is used."""

    def are_names(row: list[str]) -> bool:
        return _extent(row) > 1 and not any(_NUMBER.fullmatch(cell) or cell.endswith(":") for cell in row)

    start, last = rows[-1]
    if not any(_NUMBER.fullmatch(cell) for cell in last):
        return start
    return next((line for line, row in reversed(rows) if are_names(row)), start)


def _records(
    lines: Iterator[str], separator: str, done: int, width: int = 0
) -> Iterator[tuple[int, int, list[str] | None]]:
    """Yields (first line, last line, cells). A line with a stray quote has None, and spoils no other line."""
    pending: list[str] = []
    again: deque[str] = deque()
    first, reread = done, 0

    def remembered() -> Iterator[str]:
        while (line := again.popleft() if again else next(lines, None)) is not None:
            pending.append(line)
            yield line

    while True:
        try:
            for row in csv.reader(remembered(), delimiter=separator, skipinitialspace=True, strict=True):
                if len(pending) > 1 and _are_rows(pending, separator, width):
                    raise csv.Error
                yield done + 1, (done := done + len(pending)), row
                pending.clear()
            return
        except csv.Error:
            line, *swallowed = pending
        pending.clear()
        again.extendleft(reversed(swallowed))
        if (reread := reread + len(swallowed)) > MAX_REREADS * (done - first + len(again)):
            raise InputError(f"from line {done + 1} on, its quotes do not pair up. Export it again.")
        # Quotes that pair up within the line are a quotation at the start of a cell.
        paired = not swallowed and line.count('"') % 2 == 0
        loose = csv.reader([line], delimiter=separator, skipinitialspace=True)
        yield done + 1, (done := done + 1), next(loose) if paired else None


def _are_rows(lines: list[str], separator: str, width: int) -> bool:
    """Whether a record's lines are rows of their own, which a stray quote and a later one have joined."""
    if max(width, len(lines)) < 3 or any(line.count(separator) != width - 1 for line in lines):
        return False
    # Rows have their numbers and dates in the same places. A list in a sentence has a space after each comma.
    rows = (line.rstrip("\n").split(separator) for line in lines)
    figures = ((cell if _FIGURE.fullmatch(cell) else "" for cell in row) for row in rows)
    shapes = {tuple(_DIGITS.sub("0", cell) for cell in row) for row in figures}
    return len(shapes) == 1 and any(shapes.pop())


def _blocks(text: TextIO, parse: Callable[[str], _Rows | None]) -> Iterator[tuple[str, _Rows | None]]:
    with ThreadPoolExecutor(pa.cpu_count()) as pool:
        while blocks := list(islice(iter(partial(_block, text), ""), BLOCKS_AT_ONCE)):
            yield from zip(blocks, pool.map(parse, blocks), strict=True)


def _block(text: TextIO) -> str:
    """A block of whole lines. It is extended, up to a limit, until no quote is left open."""
    parts = [text.read(BLOCK_CHARACTERS) + text.readline(MAX_RECORD_CHARACTERS)]
    quotes, size = parts[0].count('"'), len(parts[0])
    while quotes % 2 and size < MAX_BLOCK_CHARACTERS and (line := text.readline(MAX_RECORD_CHARACTERS)):
        parts.append(line)
        quotes, size = quotes + line.count('"'), size + len(line)
    return "".join(parts)


def _regular(block: str, separator: str, header: list[str]) -> _Rows | None:
    """None unless each row is as wide as the header, and each cell is quoted whole or starts bare."""
    if len(block) >= MAX_BLOCK_CHARACTERS or "\ufeff" in block:
        return None
    content = (block if block.endswith("\n") else f"{block}\n").encode()
    cell = f'"(?:[^"]|"")*"|[^" {separator}\n][^{separator}\n]*|'
    if not pc.match_substring_regex(content, f"^(?:(?:{cell})[{separator}\n])*$").as_py():
        return None
    names = list(map(str, range(len(header))))
    try:
        table = arrow_csv.read_csv(
            pa.py_buffer(content),
            arrow_csv.ReadOptions(column_names=names, use_threads=False, block_size=len(content)),
            arrow_csv.ParseOptions(delimiter=separator, newlines_in_values=True, ignore_empty_lines=False),
            arrow_csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.large_string()),
                null_values=[""],
                strings_can_be_null=True,
            ),
        )
    except pa.ArrowInvalid:
        return None
    heights = np.ones(len(table), np.int64)
    if content.count(b"\n") > len(table):
        heights += sum(pc.count_substring(cells, "\n").fill_null(0).to_numpy() for cells in table.columns)
    starts, tall = np.cumsum(heights) - heights, np.flatnonzero(heights > 1)
    lines = block.split("\n") if len(tall) else []
    records = (lines[starts[row] : starts[row] + heights[row]] for row in tall)
    if any(_are_rows(record, separator, len(header)) for record in records):
        return None
    blank = _in_every_column(pc.utf8_is_space(cells).fill_null(True) for cells in table.columns)
    repeated = _in_every_column(
        pc.equal(cells, name).fill_null(not name) for cells, name in zip(table.columns, header, strict=True)
    )
    kept = ~(blank | repeated)
    columns = (table if kept.all() else table.filter(kept)).columns
    return _Rows(columns, starts[kept] + 1, int(heights.sum()), {})


def _in_every_column(masks: Iterator[pa.ChunkedArray]) -> np.ndarray:
    """The rows that are true in every mask. It stops early, since the first column usually settles it."""
    found = next(masks).to_numpy()
    while found.any() and (mask := next(masks, None)) is not None:
        found = found & mask.to_numpy()
    return found


def _irregular(blocks: Iterator[str], separator: str, header: list[str], done: int) -> _Rows:
    """Takes blocks until one ends where a record does. `done` lines lie before them."""
    rows, faults, end = {}, {}, done

    def lines() -> Iterator[str]:
        nonlocal end
        for block in blocks:
            end += block.count("\n") + (not block.endswith("\n"))
            yield from _lines(io.StringIO(block))

    for line, last, row in _records(lines(), separator, done, len(header)):
        if row is None:
            faults[line] = STRAY_QUOTE
        elif len(row) > len(header) and _extent(row) > len(header):
            faults[line] = OVERLONG
        elif row != header and "".join(row).strip():  # Files joined end to end repeat their header.
            rows[line - done] = row
        if last == end:
            break
    columns = islice(zip_longest(header, *rows.values()), len(header))
    cells = [pa.array([cell or None for cell in column[1:]], pa.large_string()) for column in columns]
    return _Rows(cells, np.fromiter(rows, np.int64), end - done, faults)
