"""Ratings in their usual spellings."""

import numpy as np
import pandas as pd

from causal_tasks.ingest.values import each_distinct, numbers, strings

WORDS = {"one": "1", "two": "2", "three": "3", "four": "4", "five": "5"}
MAX_CHARACTERS = 60
# Words beside a number are a label, and no stray cell, if this share of the column has the same ones.
MIN_LABEL_SHARE = 0.1
_UP = r"true|yes|recommended|thumbs?[ _-]?up|up|liked?|👍"
_DOWN = r"false|no|not[ _-]recommended|thumbs?[ _-]?down|down|disliked?|👎"
_NUMBER = r"(?:[0-9]+(?:[.,][0-9]+)?|[.,][0-9]+)(?:e[+-]?\d{1,2})?"
_UNIT = r"[\s-]*(?:stars?|[★⭐*%])?"
_OUT_OF = r"(?:/|out of|of|von|sur|de|su|van|av|из)"
_RATING = (
    rf"(?P<rating>[+-]?{_NUMBER}){_UNIT}"
    rf"(?:\s*{_OUT_OF}\s*(?P<top>{_NUMBER}){_UNIT}| \((?P<low>-?{_NUMBER}) to (?P<high>{_NUMBER})\))?"
)
# A page's style sheet names four and a half stars "bubble_45" or "a-star-4-5".
_STYLE = r"^\D*(?:bubble|stars?|rating)[_-]([0-5])[_-]?([05])$"


def ratings(cells: pd.Series) -> pd.DataFrame:
    """Each `rating`, and the `low` and `top` of its scale where the cell states them, as "4 out of 5" does.

    A thumb is 1 or 0. What is not there is NaN.
    """
    if pd.api.types.is_numeric_dtype(cells):
        return pd.DataFrame({"rating": numbers(cells), "low": np.nan, "top": np.nan})
    plain = each_distinct(strings(cells), _plain)
    labels = each_distinct(plain, lambda text: text.str.replace(r"[\d.,]+", "", regex=True))
    shares = labels.value_counts(normalize=True)
    codes, distinct = pd.factorize(plain)
    text = pd.Series(distinct, dtype="str")
    parts = text.str.extract(rf"^(?:rated |')?{_RATING}$")
    labelled = text.isin(plain[labels.isin(shares.index[shares >= MIN_LABEL_SHARE])].unique())
    parts = parts.fillna(text[labelled].str.extract(rf"^(?:\D*[^\d.,+-])?{_RATING}(?:[^\d.,]\D*)?$"))
    # No rating runs to thousands, so a comma is a decimal mark.
    found = parts.apply(lambda part: part.astype("str").str.replace(",", ".")).astype("float64")
    found["top"] = found["top"].fillna(found.pop("high"))
    return found[["rating", "low", "top"]].reindex(codes).set_axis(cells.index)


def _plain(text: pd.Series) -> pd.Series:
    """The first line, since a title may follow, with figures in place of words and pictures."""
    text = text.str.replace(r"(?s)\s*[\r\n].*", "", regex=True)
    text = text.where(text.str.len() <= MAX_CHARACTERS, "").str.normalize("NFKC")
    text = text.str.lower().str.replace("\ufe0f", "").str.replace(_STYLE, r"\1.\2", regex=True)
    text = text.str.replace(rf"^({'|'.join(WORDS)})\b", lambda word: WORDS[word[1]], regex=True)
    text = text.mask(text.str.fullmatch("[★⭐*]+☆*"), text.str.count("[★⭐*]").astype("str"))
    return text.mask(text.str.fullmatch(_UP), "1 (0 to 1)").mask(text.str.fullmatch(_DOWN), "0 (0 to 1)")
