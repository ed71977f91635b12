"""CSV as people save it: any usual separator, under any title rows.

A file is read in blocks. Arrow parses the regular ones. It neither counts lines nor reports a stray quote,
so any other block goes through the `csv` module, which is several times slower.
"""

import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator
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
from causal_tasks.ingest.limits import MAX_CELL_CHARACTERS, check_columns

SEPARATORS = ",;\t|"
LAYOUT_SAMPLE_LINES = 500
BLOCK_CHARACTERS = 500_000
BLOCKS_AT_ONCE = 32
EMPTY = "the file is empty. Export it again with a header and rows."
_NUMBER = re.compile(r"[\d.,/ -]*\d")


class _Rows(NamedTuple):
    """`starts` are counted from the block's first line, which is 1, and `overlong` from the file's."""

    columns: list[pa.Array]
    starts: np.ndarray
    lines: int
    overlong: tuple[int, ...] = ()


def read_delimited(text: TextIO) -> tuple[pd.DataFrame, tuple[int, ...]]:
    """The cells as text, indexed by line, and the lines left out for being wider than the header."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_CELL_CHARACTERS))
    separator, start = _layout(list(islice(_lines(text), LAYOUT_SAMPLE_LINES)))
    text.seek(0)
    records = _records(islice(_lines(text), start, None), separator, start)
    header, done = next(((row, last) for _, last, row in records if _extent(row)), ([], 0))
    if not header:
        raise InputError(EMPTY)
    check_columns(width := _extent(header))
    names = [name.strip() or f"column {place}" for place, name in enumerate(header[:width], 1)]
    tables, starts, overlong = [], [], list[int]()
    blocks = _blocks(text, partial(_regular, separator=separator, header=header))
    for block, regular in blocks:
        rows = regular or _irregular(chain([block], (each for each, _ in blocks)), separator, header, done)
        tables.append(pa.table(rows.columns[:width], names=list(map(str, range(width)))))
        starts.append(done + rows.starts)
        overlong += rows.overlong
        done += rows.lines
    if not tables:
        return pd.DataFrame(columns=names), ()
    frame = pa.concat_tables(tables).to_pandas()
    return frame.set_axis(names, axis=1).set_axis(np.concatenate(starts)), tuple(overlong)


def _lines(text: TextIO) -> Iterator[str]:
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
    """The last row's line, unless it holds numbers: then it is data, too wide for a row of names above it."""

    def are_names(row: list[str]) -> bool:
        return _extent(row) > 1 and not any(_NUMBER.fullmatch(cell) or cell.endswith(":") for cell in row)

    start, last = rows[-1]
    if not any(_NUMBER.fullmatch(cell) for cell in last):
        return start
    return next((line for line, row in reversed(rows) if are_names(row)), start)


def _records(lines: Iterable[str], separator: str, skipped: int) -> Iterator[tuple[int, int, list[str]]]:
    """Each record after its first and last line. A stray quote never swallows the rows after it."""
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
        yield start, skipped + reader.line_num, row


def _blocks(text: TextIO, parse: Callable[[str], _Rows | None]) -> Iterator[tuple[str, _Rows | None]]:
    with ThreadPoolExecutor(pa.cpu_count()) as pool:
        while blocks := list(islice(iter(partial(_block, text), ""), BLOCKS_AT_ONCE)):
            yield from zip(blocks, pool.map(parse, blocks), strict=True)


def _block(text: TextIO) -> str:
    """Whole lines, up to an even number of quotes if that is near."""
    parts = [text.read(BLOCK_CHARACTERS) + text.readline(MAX_CELL_CHARACTERS)]
    quotes, size = parts[0].count('"'), len(parts[0])
    while quotes % 2 and size < MAX_CELL_CHARACTERS and (line := text.readline(MAX_CELL_CHARACTERS)):
        parts.append(line)
        quotes, size = quotes + line.count('"'), size + len(line)
    return "".join(parts)


def _regular(block: str, separator: str, header: list[str]) -> _Rows | None:
    """None unless each row is as wide as the header, and each cell is quoted whole or starts bare."""
    if len(block) >= MAX_CELL_CHARACTERS or "\ufeff" in block:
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
    blank = _in_every_column(pc.utf8_is_space(cells).fill_null(True) for cells in table.columns)
    repeated = _in_every_column(
        pc.equal(cells, name).fill_null(not name) for cells, name in zip(table.columns, header, strict=True)
    )
    kept, starts = ~(blank | repeated), np.cumsum(heights) - heights + 1
    return _Rows((table if kept.all() else table.filter(kept)).columns, starts[kept], int(heights.sum()))


def _in_every_column(masks: Iterator[pa.ChunkedArray]) -> np.ndarray:
    """Lazily, since the first column usually settles it."""
    found = next(masks).to_numpy()
    while found.any() and (mask := next(masks, None)) is not None:
        found = found & mask.to_numpy()
    return found


def _irregular(blocks: Iterator[str], separator: str, header: list[str], done: int) -> _Rows:
    """Takes blocks until one ends where a record does. `done` lines lie before them."""
    rows, overlong, end = {}, [], done

    def lines() -> Iterator[str]:
        nonlocal end
        for block in blocks:
            end += block.count("\n") + (not block.endswith("\n"))
            yield from _lines(io.StringIO(block))

    for line, last, row in _records(lines(), separator, done):
        if len(row) > len(header) and _extent(row) > len(header):
            overlong.append(line)
        elif row != header and "".join(row).strip():  # Files joined end to end repeat their header.
            rows[line - done] = row
        if last == end:
            break
    columns = islice(zip_longest(header, *rows.values()), len(header))
    cells = [pa.array([cell or None for cell in column[1:]], pa.large_string()) for column in columns]
    return _Rows(cells, np.fromiter(rows, np.int64), end - done, tuple(overlong))
