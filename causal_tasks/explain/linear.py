"""Attribution for the `words` model. It is linear, so Integrated Gradients is weight times value."""

import numpy as np
import pandas as pd

from causal_tasks.effects.results import Explanation
from causal_tasks.explain.terms import explanation
from causal_tasks.models.data import HEADS


def explain_words(pull: np.ndarray, words: np.ndarray) -> Explanation:
    by_head = {head: pd.Series(own[: len(words)], index=words) for head, own in zip(HEADS, pull, strict=True)}
    return explanation(by_head, dict.fromkeys(HEADS, 0.0))
