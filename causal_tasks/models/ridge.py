"""Cross-fitted ridge regression with a penalty for each block of features."""

from collections.abc import Sequence
from functools import cache

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from causal_tasks.models.data import FOLDS

ROUNDS = 2


def fold_grams(table: np.ndarray, fold: np.ndarray) -> np.ndarray:
    """(folds, columns, columns): each fold's products of columns, which are all that a ridge needs."""
    return np.stack([(own := table[fold == number]).T @ own for number in range(FOLDS)], dtype=np.float64)


def tuned_ridge(
    grams: np.ndarray, block: np.ndarray, grids: Sequence[Sequence[float]]
) -> tuple[np.ndarray, np.ndarray]:
    """Weights (folds, features) and the penalty on each feature, at the least held-out error.

    `grams` are of the features and then the target. `block` gives each feature's position in `grids`, which
    lists the penalties to try for it, one block at a time and starting from each one's first.
    """
    others = grams.sum(0) - grams

    @cache
    def fitted(choice: tuple[float, ...]) -> tuple[float, np.ndarray]:
        penalty = np.diag(np.array(choice)[block])
        weights = np.stack(
            [
                cho_solve(cho_factor(gram[:-1, :-1] + penalty), gram[:-1, -1], check_finite=False)
                for gram in others
            ]
        )
        full = np.column_stack([weights, -np.ones(FOLDS)])
        return float(sum(own @ gram @ own for own, gram in zip(full, grams, strict=True))), weights

    best = tuple(grid[0] for grid in grids)
    for place in np.tile(np.unique(block), ROUNDS):
        best = min(
            ((*best[:place], value, *best[place + 1 :]) for value in grids[place]),
            key=lambda each: fitted(each)[0],
        )
    return fitted(best)[1], np.array(best)[block]
