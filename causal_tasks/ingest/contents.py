"""What a sample of a table's columns holds: whether each could be a rating, a text or a date."""

from functools import cache

import pandas as pd

from causal_tasks.errors import InputError
from causal_tasks.ingest.dates import dates, is_unknown
from causal_tasks.ingest.ratings import ratings
from causal_tasks.ingest.values import sampled, strings

SAMPLE_ROWS = 5_000
MAX_CHARACTERS = 1_000
MOST = 0.5
# An entity's average drifts a little between the days on which its reviews were collected.
MAX_VARIATION_WITHIN = 0.05
_UNSPACED = "[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff]"
_NOT_WORDS = r"(?i)[-+\d\s.,:/%$€£TZ]*|true|false|yes|no|y|n|(?:https?://|www\.)\S*|\[['\"{\]].*|\{['\"].*"


class Contents:
    def __init__(self, frame: pd.DataFrame) -> None:
        self._sample = sampled(frame.loc[:, ~frame.columns.duplicated()], SAMPLE_ROWS)
        self.cells = cache(self._cells)

    def _cells(self, name: str) -> pd.Series:
        """The column's cells that are not blank."""
        return strings(self._sample[name]).dropna().str[:MAX_CHARACTERS]

    def filled(self, name: str) -> float:
        return len(self.cells(name)) / max(len(self._sample), 1)

    def distinct(self, name: str) -> float:
        return float(self.cells(name).nunique() / max(len(self.cells(name)), 1))

    def holds_words(self, name: str) -> bool:
        """False if most cells are numbers, flags, dates, links or lists."""
        return not self.cells(name).str.fullmatch(_NOT_WORDS).mean() > MOST

    def mean_words(self, name: str) -> float:
        cells = self.cells(name)
        return float((cells.str.count(" ") + 1 + cells.str.count(_UNSPACED) / 2).sum() / max(len(cells), 1))

    def ratings(self, name: str) -> pd.Series:
        """The values of the cells that could be a rating."""
        found = ratings(self.cells(name))["rating"]
        return found[found.between(-10, 100)]

    def holds_dates(self, name: str, date_format: str | None) -> bool | None:
        """None if they are dates that could have the day or the month first."""
        cells = self.cells(name).head(500)
        try:
            found = dates(cells, date_format)
        except InputError:
            return None
        return bool(found.count() > MOST * (found.notna() | ~is_unknown(cells)).sum())

    def repeats(self, name: str, by: str | None) -> int:
        """How many rows repeat an earlier row of their group, if the column never varies within one; else 0.

        With no `by`, the whole table is one group.
        """
        values = self.cells(name)
        groups = self.cells(by).reindex(values.index) if by else pd.Series("", values.index)
        pairs = pd.DataFrame({"group": groups, "value": values}).dropna()
        within, overall = _differing(pairs), _differing(pairs.assign(group=""))
        return int(pairs["group"].duplicated().sum()) if within <= MAX_VARIATION_WITHIN * overall else 0


def _differing(pairs: pd.DataFrame) -> float:
    """The share of pairs of rows from one group whose values differ."""
    alike, possible = (
        counts.mul(counts - 1).sum() for counts in (pairs.value_counts(), pairs["group"].value_counts())
    )
    return float(1 - alike / possible) if possible else 0.0
