"""Attribution for the `words` model. It is linear, so Integrated Gradients is weight times value."""

import pandas as pd

from causal_tasks.models.data import HEADS
from causal_tasks.models.interface import Fitted
from causal_tasks.models.terms import explanation
from causal_tasks.results.effect import Explanation


def explain(fitted: Fitted) -> Explanation:
    bags = fitted.sample().bags
    assert bags is not None
    words, by_head = bags.words, zip(HEADS, fitted.weights["contributions"], strict=True)
    return explanation(
        {head: pd.Series(own[: len(words)], words) for head, own in by_head}, dict.fromkeys(HEADS, 0.0)
    )
