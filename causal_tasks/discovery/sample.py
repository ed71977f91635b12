"""Capped samples of whole reviews, chosen by hash."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from causal_tasks.cohorts.folds import uniform
from causal_tasks.text.corpus import Corpus


@dataclass(frozen=True)
class Excerpt:
    """`texts` has each clause, and `review` its position in `reviews`."""

    reviews: pd.DataFrame
    texts: pd.Series
    review: np.ndarray

    def any_clause(self, found: np.ndarray) -> np.ndarray:
        """From (clauses, topics) booleans to (reviews, topics)."""
        holds = np.zeros((len(self.reviews), found.shape[1]), dtype=bool)
        clause, topic = np.nonzero(found)
        holds[self.review[clause], topic] = True
        return holds


def draw_sample(reviews: pd.DataFrame, corpus: Corpus, among: np.ndarray, clauses: int, seed: int) -> Excerpt:
    """Readable reviews from the mask `among`, until they hold about this many clauses."""
    sizes = np.bincount(corpus.clauses["review"], minlength=len(reviews))
    order = np.argsort(uniform(reviews["key"].to_numpy(), seed + 11), kind="stable")
    order = order[(among & (sizes > 0))[order]]
    chosen = np.sort(order[np.cumsum(sizes[order]) - sizes[order] < clauses])
    own = corpus.clauses[corpus.clauses["review"].isin(chosen)]
    return Excerpt(
        reviews.iloc[chosen].reset_index(drop=True),
        corpus.texts["text"].iloc[own["row"]].reset_index(drop=True),
        np.searchsorted(chosen, own["review"]),
    )
