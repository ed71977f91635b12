"""The tone of every clause for a fraction of the sentiment model's cost.

The model judges a sample, and a linear student learns its answers from the cached sentence vectors.
The model then judges the aspect clauses that the student is least sure of.
"""

from collections.abc import Callable

import numpy as np
from sklearn.linear_model import Ridge

FIRST_SAMPLE = 2_000
LEAST_BUDGET = 6_000
BUDGET_SHARE = 0.02
# Tones are squeezed before the logit, so that the model's most certain answers do not dominate the fit.
_SQUEEZE = 0.98
_BLOCK = 50_000


def distil_tone(
    keys: np.ndarray, vectors: np.ndarray, wanted: np.ndarray, judge: Callable[[np.ndarray], np.ndarray]
) -> np.ndarray:
    """Tones from -1 to 1 for all clauses, most accurate for those in the mask `wanted`.

    `judge` gives the model's tone for row numbers. `keys` are hashes of the texts, and choose the sample,
    so that tonight's sample is nearly last night's and is found in the cache.
    """
    budget = max(LEAST_BUDGET, int(BUDGET_SHARE * len(keys)))
    asked = np.lexsort((keys, ~wanted if wanted.sum() <= budget else np.zeros(len(keys))))[:FIRST_SAMPLE]
    answers = judge(asked)
    guesses = _student(vectors, asked, answers)

    # What the aspect clauses leave of the budget goes to the others, whose tone is adjusted for.
    open_rows = np.setdiff1d(np.arange(len(keys) if wanted.any() else 0), asked)
    doubtful = open_rows[np.lexsort((np.abs(guesses[open_rows]), ~wanted[open_rows]))[: budget - len(asked)]]
    if len(doubtful):
        asked, answers = np.concatenate([asked, doubtful]), np.concatenate([answers, judge(doubtful)])
        guesses = _student(vectors, asked, answers)
    guesses[asked] = answers
    return guesses


def _student(vectors: np.ndarray, asked: np.ndarray, answers: np.ndarray) -> np.ndarray:
    student = Ridge(0.5).fit(vectors[asked].astype(np.float64), np.arctanh(_SQUEEZE * answers.astype(float)))
    return np.tanh(apply_linear(student, vectors))


def apply_linear(model: Ridge, vectors: np.ndarray) -> np.ndarray:
    """`model.predict`, in blocks, so that half-precision vectors are never copied whole."""
    weights = model.coef_.T.astype(np.float32)
    blocks = [
        vectors[start : start + _BLOCK].astype(np.float32) @ weights
        for start in range(0, len(vectors) or 1, _BLOCK)
    ]
    return (np.concatenate(blocks) + model.intercept_).astype(np.float32)
