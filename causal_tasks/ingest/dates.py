"""Dates in their usual spellings, as naive UTC."""

import re
import warnings
from functools import partial

import pandas as pd

from causal_tasks.errors import InputError
from causal_tasks.ingest.values import each_distinct, strings

EARLIEST, LATEST = pd.Timestamp("1971-01-01"), pd.Timestamp("2100-01-01")
MAX_CHARACTERS = 80
_CLOCK = r"(?:T|,?\s+(?:at\s+)?)(\d{1,2}:\d{2}.*)$"
_THREE_NUMBERS = r"^(\d{1,2})([./-]) ?(\d{1,2})[./-] ?(\d{4}|\d{2})\.?$"
# A year must be written: the parser would otherwise take this one.
_HAS_YEAR = r"\d{4}|\d{1,2}\W+[A-Za-z]{3,}\W+\d{2}$|[A-Za-z]{3,}\W+\d{1,2}\W+\d{2}$"
_MONTH = (
    r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(?:uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?"
)
# The words before a date, as in "Stayed in March 2024" and "Reviewed in India on 10 May 2021".
_LEAD = re.compile(rf"^\D*?(?=\b{_MONTH}\W+\d|\d+\D+\d)", re.IGNORECASE)
# What is written where the date is not known, or is known only from the day of the export.
_UNKNOWN = (
    r"(?i)-?[01](?:\.0)?|[-0/.: TZ]+|(?:.*\D)?(?:0001|1753|1899|1900|1901|1904|1969|1970|9999)(?:\D.*)?"
    r"|0?1[/.-]0?1[/.-]70\b.*|12[/.-]31[/.-]69\b.*|missing|unknown|undated|no date|invalid date|undefined"
    r"|.*\b(?:ago|today|yesterday|just now)\b.*"
)
# Each unit that dates are counted in, with its origin and the counts that it is taken to cover.
_COUNTS = (
    ("D", "1899-12-30", 25_000, 75_000),
    ("s", "unix", 1e8, 5e9),
    ("ms", "unix", 1e11, 5e12),
    ("us", "unix", 1e14, 5e15),
    ("ns", "unix", 1e17, 5e18),
)


def dates(cells: pd.Series, date_format: str | None = None, day_first: bool | None = None) -> pd.Series:
    """To the second; NaT where a cell is blank or no date. A time with no zone is taken as UTC.

    `day_first` settles the order of day and month where the cells do not.
    """
    text = strings(cells)
    # A date has a digit: pandas would read "today" from the clock.
    text = text.where((text.str.len() <= MAX_CHARACTERS) & text.str.contains(r"\d"))
    if date_format:
        found = each_distinct(text, partial(_by_format, date_format=date_format))
    else:
        found = each_distinct(text, partial(_by_spelling, day_first=day_first))
    return found.where(found.between(EARLIEST, LATEST))


def is_unknown(cells: pd.Series) -> pd.Series:
    """Which cells stand in for a date, as 1970-01-01 and "2 weeks ago" do."""
    return cells.str.fullmatch(_UNKNOWN)


def _parse(values: pd.Series, date_format: str | None) -> pd.Series:
    with warnings.catch_warnings(action="ignore"):
        found = pd.to_datetime(values, format=date_format, errors="coerce", utc=True)
    return found.dt.tz_localize(None).dt.floor("s").astype("datetime64[s]")


def _by_format(text: pd.Series, date_format: str) -> pd.Series:
    try:
        found = _parse(text, date_format)
    except ValueError as error:
        raise InputError(f"`date_format` is not valid: {error}. Write it as in '%d/%m/%Y'.") from None
    # One source may hold ISO dates as well, or times that the format leaves out.
    iso = _parse(text[found.isna() & text.str.match(r"\d{4}-\d\d-\d\d")], "ISO8601")
    found = found.fillna(iso)
    day, clock = _split(text[found.isna()])
    return found.fillna(_parse(day, date_format) + clock)


def _by_spelling(text: pd.Series, day_first: bool | None) -> pd.Series:
    counted = text.str.fullmatch(r"\d{5,}(?:[.,]\d+)?") & ~text.str.fullmatch(r"(?:19|20)\d{6}")
    found = _parse(text.mask(counted), "ISO8601")
    counts = text[counted].str.replace(",", ".").astype("float64")
    for unit, origin, low, high in _COUNTS:
        moments = pd.to_datetime(counts[counts.between(low, high)], unit=unit, origin=origin)
        found = found.fillna(_parse(moments.dt.round("ms"), None))
    day, clock = _split(text[found.isna() & ~counted])
    return found.fillna(each_distinct(day, partial(_days, usual=day_first)) + clock)


def _split(text: pd.Series) -> tuple[pd.Series, pd.Series]:
    """The day as text, and the time since midnight. Each has few distinct values, so they parse quickly."""
    # In "Wed Mar 4 10:15:00 +0000 2020" the year follows the time.
    text = text.str.replace(r"^(\D+\d{1,2})( \d{1,2}:\d{2}.*)( \d{4})$", r"\1\3\2", regex=True)
    clock = text.str.extract(_CLOCK, expand=False).fillna("00:00")
    midnight = pd.Timestamp(2000, 1, 1)
    since = each_distinct(clock, lambda each: _parse("2000-01-01 " + each, "mixed") - midnight)
    return text.str.replace(_CLOCK, "", regex=True), since


def day_comes_first(cells: pd.Series) -> bool | None:
    """What the cells show of the order of day and month, if anything."""
    written = cells.dropna().drop_duplicates()
    parts = _numbers(_split(written[written.str.contains(r"^\D*\d\d?[./-]")])[0].drop_duplicates())[1]
    day_first, month_first = _orders(parts)
    return None if day_first == month_first else day_first


def _numbers(text: pd.Series) -> tuple[pd.Series, pd.DataFrame]:
    """The text without any words before the date, and the parts of those that are three numbers."""
    text = text.map(lambda each: _LEAD.sub("", each, count=1)).astype("str")
    return text, text.mask(is_unknown(text)).str.extract(_THREE_NUMBERS).dropna()


def _orders(parts: pd.DataFrame) -> tuple[bool, bool]:
    first, second = (parts[place].astype("int64") for place in (0, 2))
    return bool(((first > 12) & (second <= 12)).any()), bool(((second > 12) & (first <= 12)).any())


def _days(text: pd.Series, usual: bool | None) -> pd.Series:
    text, parts = _numbers(text)
    first, second, year = (parts[place].astype("int64") for place in (0, 2, 3))
    day_first, month_first = _orders(parts)
    if not (day_first or month_first) and usual is not None:
        day_first, month_first = usual, not usual
    if not month_first and (parts[1] == ".").all():
        day_first = True
    unclear = (first != second) & (first <= 12) & (second <= 12)
    if day_first == month_first and unclear.any():
        raise InputError(
            f"In the column '{text.name}', '{text[unclear.idxmax()]}' could have the day or the month first. "
            "Set the source's `date_format`, as in '%d/%m/%Y' or '%m/%d/%Y'."
        )
    swap = (first > 12) | ((second <= 12) & day_first)
    year = year.mask(year < 70, year + 2000).mask(year.between(70, 99), year + 1900)
    numeric = (year * 10_000 + first.mask(swap, second) * 100 + second.mask(swap, first)).astype("str")
    worded = text.drop(parts.index)
    worded = worded.where(worded.str.contains(_HAS_YEAR))
    return pd.concat([_parse(numeric, "%Y%m%d"), _parse(worded, "mixed")]).sort_index()
