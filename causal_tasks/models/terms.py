"""From attributions to the lists of words that a person reads."""

import numpy as np
import pandas as pd
from scipy.spatial.distance import jensenshannon
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from causal_tasks.results.effect import Explanation, Term

TOP_TERMS = 20


def says_something(word: str) -> bool:
    return sum(map(str.isalpha, word)) > 1 and word not in ENGLISH_STOP_WORDS


def top_terms(weights: pd.Series) -> list[Term]:
    """The words with the most positive weight, without stop words, normalised to sum to 1."""
    top = (
        weights[weights.index.map(says_something).to_numpy(bool) & (weights > 0)]
        .sort_index()
        .nlargest(TOP_TERMS)
    )
    return [Term(str(word), float(weight / top.sum())) for word, weight in top.items()]


def explanation(by_head: dict[str, pd.Series], convergence_delta: dict[str, float]) -> Explanation:
    """For each head's signed weights by word, the words that raise it and those that lower it."""
    terms = {
        f"{head}{mark}": top_terms(sign * weights)
        for head, weights in by_head.items()
        for mark, sign in (("+", 1), ("-", -1))
    }
    pairs = {f"Q{mark}": (terms[f"Q0{mark}"], terms[f"Q1{mark}"]) for mark in "+-"}
    divergences = {name: divergence(*pair) for name, pair in pairs.items() if all(pair)}
    return Explanation(terms, convergence_delta, divergences)


def divergence(first: list[Term], second: list[Term]) -> float:
    """Jensen-Shannon divergence in bits: 0 for equal lists, and 1 for lists with no word in common."""
    both = pd.DataFrame([{term.word: term.weight for term in terms} for terms in (first, second)]).fillna(0)
    return float(np.nan_to_num(jensenshannon(*both.to_numpy(), base=2)) ** 2)
