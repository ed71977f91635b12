"""The one reader of tables: CSV as people save it, gzipped or not, and Parquet."""

import csv
import gzip
import io
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from glob import glob
from itertools import islice
from pathlib import Path
from statistics import median_high

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from bs4 import UnicodeDammit

from causal_tasks import store
from causal_tasks.errors import InputError

SEPARATORS = ",;\t|"
MAX_CELL_CHARACTERS = 1_000_000
MAX_COLUMNS = 2_000
ENCODING_SAMPLE_BYTES = 16_000_000
LAYOUT_SAMPLE_LINES = 500
CELLS_AT_ONCE = 200_000
OTHER_FORMATS = {".xlsx", ".xls", ".ods", ".json", ".jsonl", ".ndjson", ".zip", ".html", ".pdf"}


@dataclass(frozen=True)
class Table:
    """`frame` is indexed by line (by row, in Parquet). `overlong` are lines wider than the header."""

    frame: pd.DataFrame
    overlong: tuple[int, ...] = ()


def find_files(pattern: str) -> list[str]:
    """The file of that name, or else the files that the glob matches, in order of name."""
    if pattern.startswith("s3://"):
        if found := store.matching(pattern):
            return found
        raise InputError(f"There is no object {pattern}. Check the bucket and the key.")
    if "://" in pattern:
        raise InputError(f"{pattern} is neither a local file nor in s3://. Download it, and give its path.")
    if Path(pattern).is_file():
        return [pattern]
    matches = (Path(match) for match in glob(pattern, recursive=True))  # noqa: PTH207
    if files := sorted(str(path) for path in matches if path.is_file()):
        return files
    if Path(pattern).is_dir():
        raise InputError(f"{pattern} is a folder. Name a file in it, or use a glob such as *.csv.")
    raise InputError(f"There is no file {pattern}. Check the path.")


def local_file(name: str) -> Path:
    return store.fetch(name) if name.startswith("s3://") else Path(name).expanduser()


def read_table(path: str | Path, encoding: str | None = None) -> pd.DataFrame:
    """Every row of a file. Parquet keeps its types; CSV cells are text, and null where empty."""
    table = scan_table(str(path), encoding)
    if table.overlong:
        raise InputError(
            f"{path}: line {table.overlong[0]} has more cells than the header. "
            "Put quotes around cells that hold the separator."
        )
    return table.frame.reset_index(drop=True)


def scan_table(name: str, encoding: str | None = None, sheet: str | None = None) -> Table:
    """Like `read_table`, but lines with too many cells are listed instead of refused."""
    path = local_file(name)
    if (suffix := Path(path.name.lower().removesuffix(".gz")).suffix) in OTHER_FORMATS:
        raise InputError(f"{path}: whystars does not read {suffix} files. Save it as CSV or Parquet.")
    try:
        with path.open("rb") as file:
            magic = file.read(4)
        if magic == b"PAR1":
            table = Table(numbered(pq.read_table(path).to_pandas()))
        else:
            with gzip.open(path) if magic.startswith(b"\x1f\x8b") else path.open("rb") as file:
                table = _read_csv(file, encoding)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except UnicodeError:
        raise InputError(
            f"{path} is not {encoding or 'in one encoding'} throughout. "
            "Save it as UTF-8, or set the source's `encoding`, as in `encoding: cp1252`."
        ) from None
    except (EOFError, zlib.error, gzip.BadGzipFile, pa.ArrowException) as error:
        raise InputError(f"{path} is damaged or cut short ({error}). Export it again.") from None
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror or error}. Check the path.") from None
    if table.frame.empty and not table.overlong:
        raise InputError(f"{path} has a header but no rows. Export it again with its rows.")
    return table


def numbered(frame: pd.DataFrame) -> pd.DataFrame:
    """A frame with text for column names, its named index as columns, and rows counted from 1."""
    named = [name for name in frame.index.names if name is not None and name not in frame.columns]
    frame = frame.reset_index(named) if named else frame
    return frame.rename(columns=str).set_axis(pd.RangeIndex(1, len(frame) + 1))


def _read_csv(file: gzip.GzipFile | io.BufferedReader, encoding: str | None) -> Table:
    # Whole lines, padded to an even length, so that the sample cuts no character in two.
    sample = file.read(ENCODING_SAMPLE_BYTES) + file.readline(MAX_CELL_CHARACTERS)
    sample += b"\0" * (len(sample) % 2)
    encoding = encoding or UnicodeDammit(sample, user_encodings=["utf-8", "cp1252"]).original_encoding
    file.seek(0)
    csv.field_size_limit(max(csv.field_size_limit(), MAX_CELL_CHARACTERS))
    with io.TextIOWrapper(file, encoding or "utf-8") as text:
        head = list(islice(_lines(text), LAYOUT_SAMPLE_LINES))
        separator, start = _layout(head)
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
        raise InputError("this is not CSV text. Save it as CSV in UTF-8, or set the source's `encoding`.")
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
        for place, (start, header) in enumerate(rows):
            filled = sum(bool(cell.strip()) for cell in header)
            if _extent(header) >= usual and filled > max(1, usual // 2):
                fitting = sum(len(row) > 1 and _extent(row) <= len(header) for _, row in rows[place:])
                if (score := (fitting / len(rows), filled)) > best:
                    best, layout = score, (separator, start)
                break
    return layout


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
        except csv.Error:
            if len(pending) > 1 or pending[0].count('"') % 2:
                raise InputError(
                    f"a quote opens on line {start} and is not closed. "
                    'Close it, and write a quote inside a cell as "".'
                ) from None
            row = next(csv.reader(pending, delimiter=separator, skipinitialspace=True))
        pending.clear()
        if "".join(row).strip():
            yield start, row


def _collect(records: Iterator[tuple[int, list[str]]]) -> Table:
    _, header = next(records)
    width = _extent(header)
    if width > MAX_COLUMNS:
        raise InputError(f"it has {width:,} columns, and the limit is {MAX_COLUMNS:,}. Remove some.")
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
    return Table(frame, tuple(overlong))
