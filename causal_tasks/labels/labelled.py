"""Reviews with everything that the labeller found in them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from causal_tasks.labels.given import given_labels
from causal_tasks.labels.mentions import Mentions
from causal_tasks.labels.reviews import label_reviews
from causal_tasks.study import Aspect
from causal_tasks.text.corpus import Corpus


@dataclass(frozen=True)
class Labelled:
    """`reviews` has entity, date, rating, readable, key and the study's typed fields.

    `mentions` is (clauses, aspects), `tone` is per distinct text, and `labels` has a row (review, aspect,
    label) wherever a review has something to say on an aspect.
    """

    reviews: pd.DataFrame
    corpus: Corpus
    aspects: tuple[Aspect, ...]
    mentions: np.ndarray
    tone: np.ndarray
    labels: pd.DataFrame

    def labels_of(self, index: int) -> pd.DataFrame:
        return self.labels[self.labels["aspect"] == index]

    def with_aspect(self, aspect: Aspect, mentions: np.ndarray) -> "Labelled":
        """A further aspect, mentioned by the clauses in the mask."""
        tone = self.tone[self.corpus.clauses["row"]]
        labels = label_reviews(self.corpus.clauses, mentions[:, None], tone, [aspect])
        return replace(
            self,
            aspects=(*self.aspects, aspect),
            mentions=np.column_stack([self.mentions, mentions]),
            labels=pd.concat([self.labels, labels.assign(aspect=len(self.aspects))], ignore_index=True),
        )


def label_corpus(
    reviews: pd.DataFrame, corpus: Corpus, aspects: Sequence[Aspect], mentioned: Mentions, tone: np.ndarray
) -> Labelled:
    rows = corpus.clauses["row"].to_numpy()
    mentions = mentioned.found[rows]
    labels = label_reviews(corpus.clauses, mentions, tone[rows], aspects, mentioned.denied[rows])
    for index, aspect in enumerate(aspects):
        if aspect.column:
            own = given_labels(reviews[f"field:{aspect.column}"], aspect).assign(aspect=index)
            labels = pd.concat([labels[labels["aspect"] != index], own], ignore_index=True)
            if aspect.contrast == "polarity":
                opinions = own["review"][own["label"].isin(["positive", "negative"])]
                nearness = mentioned.nearness[rows, index]
                mentions[_likeliest(corpus.clauses, mentions[:, index], nearness, opinions), index] = True
    return Labelled(reviews, corpus, tuple(aspects), mentions, tone, labels)


def _likeliest(
    clauses: pd.DataFrame, found: np.ndarray, nearness: np.ndarray, reviews: pd.Series
) -> np.ndarray:
    """In each of these reviews where no mention was found, the clause that is nearest in meaning.

    The user's label says that the review mentions the aspect. If that clause stayed in the text that is
    adjusted for, it would reveal the treatment.
    """
    missed = clauses["review"].isin(np.setdiff1d(reviews, clauses["review"][found])) & np.isfinite(nearness)
    return pd.Series(nearness)[missed].groupby(clauses["review"]).idxmax().to_numpy(int)
