"""Cells as text or numbers, however they were typed."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from pandas.api.types import is_float_dtype, is_numeric_dtype

from causal_tasks.errors import InputError

MISSING = r"(?i)|na|n/a|n\.a\.|#n/a|nan|nat|null|none|<na>|\\n|-+|–|—|\.|\?"
NUMERIC_SHARE = 0.98
_POINT = r"[+-]?(?:\d+|[1-9]\d{0,2}(?:,\d{2,3})*,\d{3})?(?:\.\d*)?(?:[eE][+-]?\d+)?"
_COMMA = r"[+-]?(?:\d+|[1-9]\d{0,2}(?:\.\d{3})+)?(?:,\d*)?(?:[eE][+-]?\d+)?"


def each_distinct(cells: pd.Series, convert: Callable[[pd.Series], pd.Series]) -> pd.Series:
    """`convert` applied once to each distinct value that is not null. Nulls stay null."""
    codes, distinct = pd.factorize(cells)
    converted = convert(pd.Series(distinct, name=cells.name))
    return converted.reindex(codes).set_axis(cells.index).rename(cells.name)


def only(frame: pd.DataFrame, kept: np.ndarray | pd.Series) -> pd.DataFrame:
    """`frame[kept]`, without the copy of every text that pandas would make first."""
    if (kept := np.asarray(kept)).all():
        return frame
    columns = {name: cells.array[kept] for name, cells in frame.items()}
    return pd.DataFrame(columns, frame.index[kept], copy=False)


def strings(cells: pd.Series) -> pd.Series:
    """Stripped text, null for blanks and the usual spellings of a missing value. 7.0 reads "7"."""
    text = cells.astype("str")
    text = text.str.removesuffix(".0") if is_float_dtype(cells) else text.str.strip()
    return text.mask(missing) if (missing := text.str.fullmatch(MISSING)).any() else text


def sampled(frame: pd.DataFrame, rows: int) -> pd.DataFrame:
    """About that many rows, in runs from all over the frame, so that neighbours stay together."""
    return only(frame, np.arange(len(frame)) // 20 % -(-max(len(frame), 1) // rows) == 0)


def numbers(cells: pd.Series) -> pd.Series:
    """Finite floats, NaN where a cell is not a number. The column as a whole settles what a comma means."""
    found = cells.astype("float64") if is_numeric_dtype(cells) else each_distinct(strings(cells), _parse)
    return found.where(np.isfinite(found))


def typed(cells: pd.Series) -> pd.Series:
    """`numbers` if nearly every cell is a number, and otherwise `strings`."""
    if is_numeric_dtype(cells):
        return numbers(cells)
    text = strings(cells)
    bare = _bare(text.dropna())
    numeric = (bare.str.fullmatch(_POINT) | bare.str.fullmatch(_COMMA)) & bare.str.contains(r"\d")
    return numbers(text) if numeric.mean() >= NUMERIC_SHARE else text


def _bare(text: pd.Series) -> pd.Series:
    """Without currency and percent signs, or spaces and apostrophes between thousands."""
    text = text.str.replace("[$€£¥₹%]|^'", "", regex=True).str.strip().str.replace("−", "-")
    text = text.str.replace(r"^\(([\d.,]+)\)$", r"-\1", regex=True)
    return text.str.replace("[ \u00a0\u202f'’](\\d{3})", r"\1", regex=True)


def _parse(text: pd.Series) -> pd.Series:
    bare = _bare(text)
    point, comma = bare.str.fullmatch(_POINT), bare.str.fullmatch(_COMMA)
    by_point, by_comma = (point & ~comma).any(), (comma & ~point).any()
    either = point & comma & bare.str.contains(",")
    if either.any() and by_point == by_comma:
        raise InputError(
            f"In the column '{text.name}', the comma in '{text[either].iloc[0]}' could mark decimals or "
            "thousands. Save the column with decimal points and no thousands separator."
        )
    uses_comma = comma & (~point | (by_comma and not by_point))
    swapped = bare.str.replace(".", "").str.replace(",", ".")
    plain = swapped.where(uses_comma, bare.str.replace(",", "")).where(point | comma)
    return plain.where(plain.str.match(r"[+-]?\.?\d")).astype("float64")
