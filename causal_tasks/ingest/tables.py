"""The one reader of tables: CSV, JSON, JSON Lines, Parquet and workbooks, gzipped or not."""

import gzip
import os
import re
import zipfile
import zlib
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory

import chardet
import pandas as pd
import pyarrow as pa

from causal_tasks import store
from causal_tasks.errors import InputError
from causal_tasks.ingest import limits
from causal_tasks.ingest.delimited import read_delimited
from causal_tasks.ingest.parquet import read_parquet
from causal_tasks.ingest.reasons import REMEDIES, SUMMARY
from causal_tasks.ingest.records import read_records
from causal_tasks.ingest.workbook import save_sheet
from causal_tasks.study.sources import local_files, not_a_file

# Only the encodings that programs export. In a file with one accent, a rare one could fit by chance.
_ENCODINGS = (
    "ascii utf-8 utf-8-sig utf-16 utf-16-le utf-16-be utf-32 mac-roman iso-8859-2 koi8-r cp874 cp932 cp949 "
    "euc-jp gb18030 big5 cp1250 cp1251 cp1252 cp1253 cp1254 cp1255 cp1256 cp1257 cp1258"
)
# Below this, no encoding makes words of the bytes.
MIN_CONFIDENCE = 0.01
OTHER_FORMATS = {".zip", ".html", ".pdf", ".xml", ".docx", ".numbers", ".bz2", ".xz", ".zst", ".tar"}
WORKBOOKS = (b"PK\3\4", b"\xd0\xcf\x11\xe0")
SUMMARY_ROWS = 3
_JSON = re.compile(r'\ufeff?\s*(?:\{\s*["}]|\[\s*[\[\]{])')
_SUMMARY = re.compile(r"(?i)(?:grand |sub-?|overall )?(?:(totals?|sum)|average|avg|mean)(?: rating)?[.:]?")
_FIGURE = re.compile(r"[-+$€£]?\d[\d., ]*%?|=.*")


@dataclass(frozen=True)
class Table:
    """`frame` is indexed by line, or by record in JSON and Parquet.

    `faults` gives the reason for each line that is left out of it. `ends_line` says whether a line break
    follows the last row, and is None where a closing quote or the format shows that the row is whole. In
    JSON a column exists only if some record has it, so its columns are not `declared`.
    """

    frame: pd.DataFrame
    faults: dict[int, str] = field(default_factory=dict)
    ends_line: bool | None = None
    declared: bool = True
    encoding: str | None = None


def find_files(pattern: str) -> list[str]:
    """On S3 or on disk, in order of name."""
    if pattern.startswith("s3://"):
        if found := store.matching(pattern):
            return found
        raise InputError(f"There is no object {pattern}. Check the bucket and the key.")
    if "://" in pattern:
        raise not_a_file(pattern)
    return local_files(pattern)


def local_file(name: str) -> Path:
    return store.fetch(name) if name.startswith("s3://") else Path(name).expanduser()


def read_table(path: str | Path, encoding: str | None = None, sheet: str | None = None) -> pd.DataFrame:
    """Every row of a file. Parquet keeps its types; other cells are text, and null where empty."""
    table = scan_table(str(path), encoding, sheet)
    for line, reason in table.faults.items():
        if reason != SUMMARY:
            raise InputError(f"{path}, line {line}: {reason}. {REMEDIES[reason]}")
    return table.frame.reset_index(drop=True)


def scan_table(name: str, encoding: str | None = None, sheet: str | None = None) -> Table:
    """Like `read_table`, but bad lines are listed instead of refused."""
    if (suffix := Path(name.lower().removesuffix(".gz")).suffix) in OTHER_FORMATS:
        raise InputError(
            f"{name}: whystars does not read {suffix} files. Unpack it, or save it as CSV, JSON or xlsx."
        )
    path = local_file(name)
    try:
        with TemporaryDirectory(prefix="whystars-") as scratch:
            table = _read(path, suffix, encoding, sheet, Path(scratch))
    except InputError as error:
        raise InputError(f"{name}: {error}") from None
    except UnicodeError:
        raise InputError(
            f"{name} is not {encoding or 'in one encoding'} throughout. "
            "Save it as UTF-8, or set the source's `encoding`, as in `encoding: cp1252`."
        ) from None
    except (EOFError, zlib.error, gzip.BadGzipFile, zipfile.BadZipFile, pa.ArrowException) as error:
        raise InputError(f"{name} is damaged or cut short ({error}). Export it again.") from None
    except OSError as error:
        raise InputError(f"Cannot read {name}: {error.strerror or error}. Fix that, and run again.") from None
    if table.frame.empty and not table.faults:
        raise InputError(f"{name} has no rows. Export it again with its rows.")
    return table


def numbered(frame: pd.DataFrame) -> pd.DataFrame:
    """A frame with text for column names, its named index as columns, and rows counted from 1."""
    named = [name for name in frame.index.names if name is not None and name not in frame.columns]
    frame = frame.reset_index(named) if named else frame
    return frame.rename(columns=str).set_axis(pd.RangeIndex(1, len(frame) + 1))


def _read(path: Path, suffix: str, encoding: str | None, sheet: str | None, scratch: Path) -> Table:
    """The content says what the format is: Amazon's `.json.gz` holds JSON Lines, and some `.xls` hold CSV."""
    allowed = limits.allowance(path)
    if _head(path, 2) == b"\x1f\x8b":
        path = limits.gunzip(path, scratch / f"unpacked{suffix}", allowed)
    if _head(path, 4) == b"PAR1":
        return Table(numbered(read_parquet(path, allowed)))
    if _head(path, 4) in WORKBOOKS:
        path, encoding = save_sheet(path, sheet, scratch / "sheet.csv", allowed), "utf-8"
    # A file that is cut short may end in the middle of a letter.
    errors = "strict" if encoding else "replace"
    encoding = encoding or _encoding(path)
    with path.open(encoding=encoding, errors=errors) as text:
        is_json = suffix in (".json", ".jsonl", ".ndjson") or _JSON.match(text.read(1_000))
        text.seek(0)
        frame, faults = read_records(text) if is_json else read_delimited(text)
    if is_json:
        return Table(numbered(frame), faults, _ends_line(path), declared=False, encoding=encoding)
    totals = dict.fromkeys(_summaries(frame), SUMMARY)
    return Table(frame.iloc[: len(frame) - len(totals)], faults | totals, _ends_line(path), encoding=encoding)


def _head(path: Path, size: int) -> bytes:
    with path.open("rb") as file:
        return file.read(size)


def _encoding(path: Path) -> str:
    content = path.read_bytes()
    found = chardet.detect(content, max_bytes=len(content) + 1, include_encodings=_ENCODINGS.split())
    if found["confidence"] < MIN_CONFIDENCE:
        raise UnicodeError
    return found["encoding"] or "utf-8"


def _ends_line(path: Path) -> bool | None:
    with path.open("rb") as file:
        file.seek(-min(4, path.stat().st_size), os.SEEK_END)
        last = file.read().rstrip(b"\0")[-1:]
    return None if last in (b'"', b"}", b"]") else last in (b"\n", b"\r")


def _summaries(frame: pd.DataFrame) -> tuple[int, ...]:
    """The last lines, if each is a label such as "Total" followed by figures alone."""
    lines: list[int] = []
    for line, row in frame.iloc[1:].tail(SUMMARY_ROWS).iloc[::-1].iterrows():
        first, *figures = [cell.strip() for cell in row.dropna()] or [""]
        label = _SUMMARY.fullmatch(first)
        if not label or not all(_FIGURE.fullmatch(cell) for cell in figures):
            break
        # "Average" beside a whole number, in a row with every cell filled, is somebody's review.
        if not label[1] and row.notna().all() and all(cell.isdecimal() for cell in figures):
            break
        lines.insert(0, line)
    return tuple(lines)
