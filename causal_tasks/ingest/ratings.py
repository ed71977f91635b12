"""Ratings in their usual spellings, and the scale that they are on."""

import numpy as np
import pandas as pd

from causal_tasks.errors import InputError
from causal_tasks.ingest.values import each_distinct, numbers, strings

Scale = tuple[float, float]

WORDS = {"one": "1", "two": "2", "three": "3", "four": "4", "five": "5"}
MIN_RUN = 50
MAX_CHARACTERS = 40
_NUMBER = r"(?:[0-9]+(?:[.,][0-9]+)?|[.,][0-9]+)(?:e[+-]?\d{1,2})?"
_UNIT = r"[\s-]*(?:stars?|[★⭐*%])?"
_RATING = rf"^(?:rated |')?([+-]?{_NUMBER}){_UNIT}(?:\s*(?:/|out of|of)\s*({_NUMBER}){_UNIT})?$"


def ratings(cells: pd.Series) -> tuple[pd.Series, pd.Series]:
    """Each rating, and the top of its scale where the cell states one, as in "4 out of 5". Else NaN."""
    if pd.api.types.is_numeric_dtype(cells):
        return numbers(cells), pd.Series(np.nan, index=cells.index)
    text = strings(cells)
    return each_distinct(text, lambda each: _part(each, 0)), each_distinct(text, lambda each: _part(each, 1))


def _part(text: pd.Series, place: int) -> pd.Series:
    text = text.where(text.str.len() <= MAX_CHARACTERS, "").str.normalize("NFKC")
    text = text.str.lower().str.replace("\ufe0f", "")
    text = text.str.replace(rf"^({'|'.join(WORDS)})\b", lambda word: WORDS[word[1]], regex=True)
    text = text.mask(text.str.fullmatch("[★⭐*]+☆*"), text.str.count("[★⭐*]").astype("str"))
    # No rating runs to thousands, so a comma is a decimal mark.
    return text.str.extract(_RATING)[place].str.replace(",", ".").astype("float64")


def infer_scale(rows: pd.DataFrame) -> Scale:
    """The usual scale that `rows.rating` is on. A few strays do not widen it: they are quarantined."""
    stated = rows["top"][rows["top"] > 1].mode()
    values = rows["rating"].dropna()
    if len(stated):
        high = float(stated.iloc[0])
    elif set(values.unique()) == {0, 1}:
        return (0.0, 1.0)
    else:
        high = 100.0 if _reaches(values, 10, 100) else 10.0 if _reaches(values, 5, 10) else 5.0
        if high > 5:
            _refuse_change_of_scale(rows[["origin", "date", "rating"]].dropna(subset="rating"))
    if high == 5:  # On five stars, a zero means "not rated" far more often than it is a rating.
        return (0.5 if (values == 0.5).any() else 1.0, high)
    return (0.0 if high == 100 or values.between(0, 1, inclusive="left").any() else 1.0, high)


def _reaches(values: pd.Series, above: float, high: float) -> bool:
    beyond = values[values.between(above, high, inclusive="right")]
    share = len(beyond) / max(len(values), 1)
    return share >= 0.2 or (share >= 0.02 and beyond.nunique() >= 3)


def _refuse_change_of_scale(rows: pd.DataFrame) -> None:
    """On one wide scale, a whole file or a long run of dates with nothing above 5 does not happen."""
    files = rows.groupby("origin")["rating"].agg(["max", "count"]).query("max <= 5 and count >= @MIN_RUN")
    dated = rows.dropna(subset="date")
    high = dated["date"][dated["rating"] > 5]
    if len(files):
        stretch = f"in {files.index[0]}"
    elif (dated["date"] < high.min()).sum() >= MIN_RUN:
        stretch = f"before {high.min():%Y-%m-%d}"
    elif (dated["date"] > high.max()).sum() >= MIN_RUN:
        stretch = f"after {high.max():%Y-%m-%d}"
    else:
        return
    raise InputError(
        f"The rating scale seems to change: no rating {stretch} is above 5, and others are. List each part "
        "as a source with its own `scale`, or set `scale` on this source if it is one scale."
    )


def rescale(rating: pd.Series, low: float, high: float | pd.Series, to: Scale) -> pd.Series:
    """Ends map to ends. Rounding keeps a rating on an unchanged scale exactly as it was."""
    return (to[0] + (rating - low) * (to[1] - to[0]) / (high - low)).round(6) + 0.0
