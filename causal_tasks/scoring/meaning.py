"""What the labeller learned of each aspect's meaning, in a form that can be applied to new text."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from sklearn.linear_model import Ridge

from causal_tasks.study import Aspect
from causal_tasks.text.mentions import find_keywords, stem_texts
from causal_tasks.text.topics import PARTS, find_topics


def learn_meaning(
    texts: pd.DataFrame, vectors: np.ndarray, found: np.ndarray, aspects: Sequence[Aspect]
) -> dict[str, np.ndarray]:
    """From the texts that the labeller learned from, and which aspects it `found` in them.

    Its nearness is linear in the vector within each part of the texts, so least squares recovers it. An
    aspect's bar lies just under the least nearness at which a text with no keyword was taken.
    """
    nearness = np.nan_to_num(find_topics(texts, vectors, aspects).nearness)
    readers = np.zeros((PARTS, len(aspects), vectors.shape[1] + 1), dtype=np.float32)
    part = texts["key"].to_numpy() % PARTS
    for own in np.unique(part):
        reader = Ridge(1e-9).fit(vectors[part == own].astype(np.float64), nearness[part == own])
        readers[own] = np.column_stack([np.atleast_2d(reader.coef_), reader.intercept_])
    free = ~find_keywords(stem_texts(texts["text"]), aspects).any(axis=1, keepdims=True)
    taken = found & free & (nearness != 0)
    return {"readers": readers, "bars": np.where(taken, nearness, np.inf).min(axis=0) - 1e-4}


def near(meaning: dict[str, np.ndarray], index: int, keys: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    """Which texts are near enough in meaning to the aspect."""
    readers = meaning["readers"][keys % PARTS, index]
    return (readers[:, :-1] * vectors).sum(axis=1) + readers[:, -1] > meaning["bars"][index]
