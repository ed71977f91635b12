"""From attributions to the lists of words that a person reads."""

import pandas as pd
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from causal_tasks.effects.results import Term

TOP_TERMS = 20


def top_terms(weights: pd.Series) -> list[Term]:
    """The words with the most positive weight, without stop words, normalised to sum to 1."""
    words = weights.index.astype("str")
    telling = words.str.contains(r"[^\W\d_]{2}") & ~words.isin(ENGLISH_STOP_WORDS)
    top = weights[telling & (weights > 0)].sort_index().nlargest(TOP_TERMS)
    return [Term(str(word), float(weight / top.sum())) for word, weight in top.items()]


def six_lists(by_head: dict[str, pd.Series]) -> dict[str, list[Term]]:
    """For each head's signed weights by word, the words that raise it and those that lower it."""
    return {
        f"{head}{mark}": top_terms(sign * weights)
        for head, weights in by_head.items()
        for mark, sign in (("+", 1), ("-", -1))
    }
