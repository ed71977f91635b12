"""The tone of every clause for a fraction of the sentiment model's cost.

The model judges a sample, and a linear student learns its answers from the cached sentence vectors.
The model then judges the aspect clauses that the student is least sure of.
"""

from collections.abc import Callable

import numpy as np
from sklearn.linear_model import Ridge

from causal_tasks.text.vectors import Vectors

# How many clauses the model judges, by the number of distinct clauses. Below the smallest budget, effects
# shrink measurably. At the largest, the student has learned nearly all that it can.
BUDGET = {12_000: 3_000, 24_000: 6_000, 300_000: 6_000, 600_000: 12_000}
FIRST_SAMPLE = 2_000
FIRST_SHARE = 0.4
# Each 1/8 that the student's tone lies from 0 divides a clause's chance of being judged by e.
_DOUBT = 8.0
# Tones are squeezed before the logit, so that the model's most certain answers do not dominate the fit.
_SQUEEZE = 0.98


def budget_for(clauses: int) -> int:
    return int(np.interp(clauses, list(BUDGET), list(BUDGET.values())))


def distil_tone(
    keys: np.ndarray, vectors: Vectors, mentions: np.ndarray, judge: Callable[[np.ndarray], np.ndarray]
) -> np.ndarray:
    """Tones from -1 to 1 for all clauses, most accurate for `mentions`, which is (clauses, aspects).

    `judge` gives the model's tone for row numbers. `keys` are hashes of the texts, and draw both samples,
    so that tonight's are nearly last night's and are found in the cache.
    """
    budget, wanted = budget_for(len(keys)), mentions.sum(1) > 0
    first = min(FIRST_SAMPLE, int(FIRST_SHARE * budget) if wanted.any() else budget)
    asked = _first(keys, wanted if wanted.sum() <= budget else np.ones_like(wanted), first)
    answers = judge(asked)
    guesses = _student(vectors, asked, answers)

    # Aspect clauses are judged first. Any budget left goes to other clauses, whose tone is a covariate.
    open_rows = np.delete(np.arange(len(keys)), asked)
    if wanted.any() and len(open_rows):
        # Rare aspects get priority: each of their labels matters more, and the student has seen few.
        rarest = np.where(mentions, mentions.sum(0, dtype=np.int32), np.int32(len(keys))).min(axis=1)
        turn = keys * np.exp(_DOUBT * np.abs(guesses)) * np.square(rarest, dtype=float)
        doubtful = open_rows[_first(turn[open_rows], wanted[open_rows], budget - len(asked))]
        asked, answers = np.concatenate([asked, doubtful]), np.concatenate([answers, judge(doubtful)])
        guesses = _student(vectors, asked, answers)
    guesses[asked] = answers
    return guesses


def _first(turn: np.ndarray, preferred: np.ndarray, count: int) -> np.ndarray:
    """The positions with the lowest `turn`, all those `preferred` coming before the rest."""
    order = np.argsort(turn)
    return np.concatenate([order[preferred[order]][:count], order[~preferred[order]][:count]])[:count]


def _student(vectors: Vectors, asked: np.ndarray, answers: np.ndarray) -> np.ndarray:
    student = Ridge(1.0).fit(vectors[asked].astype(np.float64), np.arctanh(_SQUEEZE * answers.astype(float)))
    return np.tanh(vectors @ student.coef_.astype(np.float32) + student.intercept_, dtype=np.float32)
