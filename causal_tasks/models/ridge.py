"""Cross-fitted ridge regression with a penalty for each block of features."""

from collections.abc import Sequence
from itertools import product

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from causal_tasks.models.data import FOLDS


def tuned_ridge(
    features: np.ndarray,
    target: np.ndarray,
    fold: np.ndarray,
    block: np.ndarray,
    grids: Sequence[Sequence[float]],
) -> tuple[np.ndarray, np.ndarray]:
    """Weights (folds, features) and the penalty on each feature, at the least held-out error.

    `block` gives each feature's position in `grids`, which lists the penalties to try for it. Every
    candidate is scored from each fold's Gram matrix, so the data is read once.
    """
    parts = [np.column_stack([features[fold == own], target[fold == own]]) for own in range(FOLDS)]
    grams = np.stack([part.T @ part for part in parts])
    others = grams.sum(0) - grams

    def fitted(penalty: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
        weights = np.stack(
            [cho_solve(cho_factor(gram[:-1, :-1] + np.diag(penalty)), gram[:-1, -1]) for gram in others]
        )
        full = np.column_stack([weights, -np.ones(FOLDS)])
        return float(sum(own @ gram @ own for own, gram in zip(full, grams, strict=True))), weights, penalty

    used = [grid if (block == place).any() else grid[:1] for place, grid in enumerate(grids)]
    return min((fitted(np.array(choice)[block]) for choice in product(*used)), key=lambda found: found[0])[1:]
