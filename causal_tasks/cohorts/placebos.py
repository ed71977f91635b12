"""Made-up aspects with no meaning, which show how much a design finds where there is nothing to find."""

from dataclasses import replace

import numpy as np
import pandas as pd

from causal_tasks.cohorts.folds import uniform
from causal_tasks.labels.labelled import Labelled
from causal_tasks.study import Aspect

PLACEBO = Aspect(name="placebo", contrast="mention", keywords=("placebo",))
REMARK = Aspect(name="any other remark", keywords=("remark",))
PLACEBO_SHARE = 0.25


def _draws(data: Labelled, seed: int) -> np.ndarray:
    """A number for each clause, which depends on its review and its place there."""
    clauses = data.corpus.clauses
    place = clauses.groupby("review").cumcount().to_numpy(np.uint64)
    return uniform(data.reviews["key"].to_numpy()[clauses["review"]] + place, seed)


def reviews_per_unit(data: Labelled, design: str) -> float:
    readable = data.reviews[data.reviews["readable"]]
    # The size of the entity that a typical review belongs to, since small ones never enter a cohort.
    size = readable.groupby("entity")["entity"].transform("size").median()
    return 1.0 if design == "review" or pd.isna(size) else float(size)


def marked_sentences(data: Labelled, design: str, seed: int) -> Labelled:
    """A last aspect, mentioned by sentences chosen at random, in about a quarter of the units."""
    clauses = data.corpus.clauses
    per_review = clauses["sentence"].nunique() / clauses["review"].nunique()
    chance = PLACEBO_SHARE / (per_review * reviews_per_unit(data, design))
    marked = ~clauses["sentence"].duplicated().to_numpy() & (_draws(data, seed + 4) < chance)
    return data.with_aspect(PLACEBO, marked)


def random_remarks(data: Labelled, design: str, seed: int) -> Labelled:
    """A last aspect, whose polarity is that of one random clause that is on none of the real aspects.

    Any happy sentence goes with a happy rating, so this is the effect that an aspect has to beat.
    """
    free = pd.Series(_draws(data, seed + 5)).mask(data.mentions.any(axis=1))
    review = data.corpus.clauses["review"].to_numpy()
    chosen = uniform(data.reviews["key"].to_numpy(), seed + 6) < 2 / reviews_per_unit(data, design)
    return data.with_aspect(
        REMARK, (free == free.groupby(review).transform("min")).to_numpy() & chosen[review]
    )


def same_ratings(data: Labelled, index: int, seed: int) -> Labelled:
    """The aspect's labels moved to random reviews with the same ratings.

    An entity's average holds the mentioners' own ratings, so even these tags move it.
    """
    readable = data.reviews[data.reviews["readable"]]
    stars = (readable["rating"] * 2).round().to_numpy()
    shuffled = readable.index[np.lexsort((uniform(readable["key"].to_numpy(), seed + 7), stars))]
    moved = pd.Series(shuffled, index=readable.index[np.argsort(stars, kind="stable")])
    own = data.labels_of(index)
    own = own.assign(review=own["review"].map(moved)).dropna().astype({"review": "int64"})
    mentions = data.mentions.copy()
    mentions[:, index] = False
    return replace(
        data, mentions=mentions, labels=pd.concat([data.labels[data.labels["aspect"] != index], own])
    )
