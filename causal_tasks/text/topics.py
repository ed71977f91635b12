"""Which aspects each clause is about: by keyword, and by meaning where the keywords are silent."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from sklearn.linear_model import Ridge

from causal_tasks.study import Aspect
from causal_tasks.text.distil import apply_linear
from causal_tasks.text.mentions import find_keywords, stem_texts
from causal_tasks.text.triples import find_narrative

MIN_EXAMPLES = 30
MAX_EXAMPLES = 60_000
PARTS = 4
PENALTY_PER_EXAMPLE = 1 / 600
# A clause with no keyword must be nearer to the aspect than this share of the clauses that have one.
# A false mention makes a unit treated, where a false remark only blurs a polarity, so its bar is higher.
BARS = {"polarity": 0.05, "mention": 0.6}
# Keyword clauses are taught as 1 and others as 0, so under polarity this score is always enough.
CLEAR_SCORE = 0.8
# Keywords with no common meaning give a low bar, so meaning may add only this share to what they found.
MOST_ADDED = 0.3


@dataclass(frozen=True)
class Topics:
    """Each is (texts, aspects). `denied` marks those of `found` that say the aspect is absent.

    `nearness` scores likeness in meaning to the aspect's keyword clauses, and is NaN if it is unknown.
    """

    found: np.ndarray
    denied: np.ndarray
    nearness: np.ndarray


def find_topics(texts: pd.DataFrame, vectors: np.ndarray | None, aspects: Sequence[Aspect]) -> Topics:
    stems = stem_texts(texts["text"])
    found = find_keywords(stems, aspects)
    denied = found & ~find_keywords(stems, aspects, affirmed=True)
    for place, each in enumerate(aspects):
        if each.narrative:
            found[:, place] = find_narrative(texts["text"], stems, each.narrative)
    nearness = np.full(found.shape, np.nan, dtype=np.float32)
    if vectors is None:
        return Topics(found, denied, nearness)

    sample = np.argsort(texts["key"].to_numpy())[:MAX_EXAMPLES]
    taught = [
        place
        for place, each in enumerate(aspects)
        if each.by_meaning and not each.narrative and found[sample, place].sum() >= MIN_EXAMPLES
    ]
    part = texts["key"].to_numpy() % PARTS
    for own in range(PARTS if taught else 0):
        # The keywords teach a linear reader of sentence vectors, which cannot help but generalise them.
        # It never scores a clause that it learned from, or it would recall that the clause has no keyword.
        learn = sample[part[sample] != own]
        reader = Ridge(PENALTY_PER_EXAMPLE * len(learn))
        reader.fit(vectors[learn].astype(np.float32), found[learn][:, taught].astype(np.float32))
        scores = apply_linear(reader, vectors[part == own]).reshape(-1, len(taught))
        nearness[np.ix_(part == own, taught)] = scores
    free = ~found.any(axis=1)
    for place in taught:
        bar = np.quantile(nearness[found[:, place], place], BARS[aspects[place].contrast])
        bar = min(bar, CLEAR_SCORE) if aspects[place].contrast == "polarity" else bar
        near = np.flatnonzero(free & (nearness[:, place] > bar))
        nearest = near[np.argsort(-nearness[near, place], kind="stable")]
        found[nearest[: int(MOST_ADDED * found[:, place].sum())], place] = True
    return Topics(found, denied, nearness)
