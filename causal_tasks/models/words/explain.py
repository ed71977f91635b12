"""Attribution for the `words` model. It is linear, so Integrated Gradients is weight times value."""

import numpy as np
import pandas as pd

from causal_tasks.models.data import HEADS
from causal_tasks.models.terms import explanation
from causal_tasks.results.effect import Explanation


def explain_words(contributions: np.ndarray, words: np.ndarray) -> Explanation:
    by_head = {
        head: pd.Series(own[: len(words)], index=words)
        for head, own in zip(HEADS, contributions, strict=True)
    }
    return explanation(by_head, dict.fromkeys(HEADS, 0.0))
