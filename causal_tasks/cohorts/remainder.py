"""X: the text that is left once the aspect's own text is taken out."""

import numpy as np
import pandas as pd

from causal_tasks.cohorts.folds import uniform


def trim_controls(
    unit: np.ndarray, removed: np.ndarray, keys: np.ndarray, treatment: np.ndarray, seed: int
) -> np.ndarray:
    """Remove from each control as many random pieces as a treated unit of its length loses.

    Otherwise only the treated would be short of text, and that alone passes for an effect. A piece is a
    sentence or a review; the first three arrays have one value a piece. Returns the new `removed`.
    """
    total = np.bincount(unit, minlength=len(treatment))
    lost = np.bincount(unit, removed, minlength=len(treatment))
    donors = np.flatnonzero((treatment == 1) & (total > 0))
    if not len(donors):
        return removed
    donors = donors[np.lexsort((lost[donors], total[donors]))]
    lengths, first, count = np.unique(total[donors], return_index=True, return_counts=True)
    nearest = np.searchsorted((lengths[1:] + lengths[:-1]) / 2, total)

    unit_keys = np.zeros(len(treatment), dtype=np.uint64)
    np.add.at(unit_keys, unit, keys)
    donor = donors[first[nearest] + (uniform(unit_keys, seed + 1) * count[nearest]).astype(int)]
    quota = np.maximum(np.round(lost[donor] * total / total[donor]), lost[donor] > 0)
    # Pieces that are already out go first, and count towards the quota.
    rank = pd.Series(uniform(keys, seed + 2) - removed).groupby(unit).rank(method="first").to_numpy()
    return removed | ((treatment[unit] == 0) & (rank <= quota[unit]))
