"""Cross-fitted logistic regression, with all folds in each pass over the data."""

import numpy as np
from scipy.special import expit

from causal_tasks.models.data import FOLDS
from causal_tasks.models.ridge import fold_grams

MAX_STEPS = 50
# This is in nats over the whole sample, so it is far below what a single unit adds to the loss.
TOLERANCE = 1e-3


def out_of_fold_logits(features: np.ndarray, target: np.ndarray, fold: np.ndarray) -> np.ndarray:
    """Logistic regression for every fold, with a standard normal prior on each weight and no intercept.

    Each fold takes Newton steps on its own gradient. The folds share each unit's greatest curvature, which
    is what saves work, and which only shortens a step.
    """
    learns = fold[:, None] != np.arange(FOLDS)
    weights, rough = np.zeros((features.shape[1], FOLDS)), features.astype(np.float32)
    for _ in range(MAX_STEPS):
        chance = expit(features @ weights)
        gradient = features.T @ (learns * (chance - target[:, None])) + weights
        curvature = (learns * chance * (1 - chance)).max(axis=1, keepdims=True)
        grams = fold_grams(rough * np.sqrt(curvature, dtype=np.float32), fold)
        step = np.linalg.solve(grams.sum(0) - grams + np.eye(len(weights)), gradient.T[..., None])[..., 0].T
        weights -= step
        if (gradient * step).sum(0).max() < TOLERANCE:
            break
    logits: np.ndarray = np.choose(fold, (features @ weights).T)
    return logits
