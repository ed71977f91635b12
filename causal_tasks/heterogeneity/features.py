"""Segments and covariates as columns that a tree can split, and its splits in words."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from causal_tasks.effects.segments import MAX_NUMERIC_LEVELS, MIN_SEGMENT_ARM, segment_values


@dataclass(frozen=True)
class Feature:
    """An indicator of one `level`, or a number's bin, with -1 for missing. `values` are the bins' tops."""

    variable: str
    codes: np.ndarray
    level: str | None = None
    values: np.ndarray | None = None

    def rules(self, threshold: float) -> tuple[str, str]:
        """What holds at or below `threshold`, and above it."""
        name = self.variable
        if self.values is None:
            return f"{name} is not {self.level}", f"{name} is {self.level}"
        if threshold < 0:
            return f"{name} is missing", f"{name} is known"
        cut, gaps = f"{self.values[int(threshold)]:.10g}", " or missing" if self.codes.min() < 0 else ""
        return f"{name} is at most {cut}{gaps}", f"{name} is over {cut}"


def features_of(variables: pd.DataFrame) -> list[Feature]:
    """Leaves out what cannot be split: a column with one value, and a level too rare for two arms."""
    found = []
    for name, column in variables.items():
        if pd.api.types.is_numeric_dtype(column) and not pd.api.types.is_bool_dtype(column):
            codes, values = _bins(column.astype(float).replace([np.inf, -np.inf], np.nan))
            if np.ptp(codes):
                found.append(Feature(str(name), codes.astype(np.int32), values=values))
            continue
        codes, levels = pd.factorize(segment_values(column), sort=True)
        counts = np.bincount(codes)
        for code in range(1 if len(levels) == 2 else len(levels)):
            if min(counts[code], len(codes) - counts[code]) >= 2 * MIN_SEGMENT_ARM:
                found.append(Feature(str(name), codes == code, level=levels[code]))
    return found


def _bins(numbers: pd.Series) -> tuple[np.ndarray, np.ndarray]:
    """Deciles. If a tree could cut between any two values, noise would often beat a real category."""
    many = numbers.nunique() > MAX_NUMERIC_LEVELS
    groups = np.ceil(numbers.rank(pct=True) * MAX_NUMERIC_LEVELS) if many else numbers
    return pd.factorize(groups, sort=True)[0], numbers.groupby(groups).max().to_numpy()


def matrix_of(features: list[Feature]) -> np.ndarray:
    return np.stack([feature.codes for feature in features], axis=1, dtype=np.float32)
