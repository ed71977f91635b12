"""Covariates as numbers that a learner can use."""

import numpy as np
import pandas as pd
from scipy import sparse

MIN_LEVEL_UNITS = 5
MAX_DENSE_LEVELS = 60


def _is_number(column: pd.Series) -> bool:
    return pd.api.types.is_numeric_dtype(column)


def numbers(covariates: pd.DataFrame) -> np.ndarray:
    """The numeric columns that vary. A gap takes the median, and a further column marks it."""
    columns = []
    for _, column in covariates.items():
        if _is_number(column):
            values = column.to_numpy(np.float64, na_value=np.nan)
            missing = ~np.isfinite(values)
            if not missing.all():
                columns += [np.where(missing, np.median(values[~missing]), values), missing.astype(float)]
    varying = [column for column in columns if np.ptp(column) > 0]
    return np.column_stack(varying) if varying else np.empty((len(covariates), 0))


def levels(covariates: pd.DataFrame, most: int | None = None) -> sparse.csr_array:
    """An indicator for each level of the other columns, up to `most` a column. Missing is a level."""
    blocks = [sparse.csr_array((len(covariates), 0), dtype=np.float32)]
    for _, column in covariates.items():
        if not _is_number(column):
            codes, _ = pd.factorize(column, use_na_sentinel=False)
            counts = np.bincount(codes)
            kept = np.argsort(-counts, kind="stable")[:most]
            kept = kept[(counts[kept] >= MIN_LEVEL_UNITS) & (counts[kept] < len(codes))]
            every = sparse.csr_array((np.ones(len(codes), np.float32), codes, np.arange(len(codes) + 1)))
            blocks.append(every[:, kept])
    return sparse.hstack(blocks, format="csr")


def has_rare_levels(covariates: pd.DataFrame) -> bool:
    """Whether a column has more levels than dense learners are given."""
    return levels(covariates).shape[1] > levels(covariates, MAX_DENSE_LEVELS).shape[1]
