"""Which aspects each clause is about: by keyword, and by meaning where the keywords are silent."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from causal_tasks.labels.keywords import keyword_mentions
from causal_tasks.labels.triples import find_narrative
from causal_tasks.study import Aspect
from causal_tasks.text.stems import stem_texts
from causal_tasks.text.vectors import Vectors

MIN_EXAMPLES = 30
MAX_EXAMPLES = 60_000
PARTS = 4
TEXTS_AT_ONCE = 250_000
THREADS = 2
PENALTY_PER_EXAMPLE = 1 / 600
# A clause with no keyword must be nearer to the aspect than this share of the clauses that have one.
# The bar is higher for a mention, where one false match makes a unit treated. Under polarity it adds noise.
BARS = {"polarity": 0.05, "mention": 0.6}
# The ridge's target is 1 for keyword clauses and 0 for others. Under polarity, no bar is higher than this.
CLEAR_SCORE = 0.8
# Unrelated keywords give a low bar, so matches by meaning are capped at this share of the keyword matches.
MOST_ADDED = 0.3


@dataclass(frozen=True)
class Meaning:
    """`readers` is (parts, aspects, width + 1), with the intercept last. A text's key chooses its part.

    A text with no keyword is on an aspect if its nearness is over that aspect's bar.
    """

    readers: np.ndarray
    bars: np.ndarray

    def nearness(self, keys: np.ndarray, vectors: Vectors) -> np.ndarray:
        """(texts, aspects)."""
        parts, aspects, _ = self.readers.shape
        scores = (vectors @ self.readers[..., :-1].reshape(parts * aspects, -1).T).reshape(-1, parts, aspects)
        part = keys % parts
        return scores[np.arange(len(keys)), part.astype(np.intp)] + self.readers[part, :, -1]


@dataclass(frozen=True)
class Mentions:
    """The arrays are (texts, aspects). `denied` marks those of `found` that say the aspect is absent.

    `nearness` scores likeness in meaning to the aspect's keyword clauses, and is NaN if it is unknown.
    """

    found: np.ndarray
    denied: np.ndarray
    nearness: np.ndarray
    meaning: Meaning | None = None


def find_mentions(texts: pd.DataFrame, vectors: Vectors | None, aspects: Sequence[Aspect]) -> Mentions:
    blocks = (texts["text"].iloc[at : at + TEXTS_AT_ONCE] for at in range(0, len(texts) or 1, TEXTS_AT_ONCE))
    # Threads help because Arrow releases Python's lock. The parser for narratives is not thread-safe.
    with ThreadPoolExecutor(1 if any(each.narrative for each in aspects) else THREADS) as pool:
        found, denied = np.concatenate(list(pool.map(partial(_by_keyword, aspects=aspects), blocks)), axis=1)
    nearness = np.full(found.shape, np.nan, dtype=np.float32)
    if vectors is None:
        return Mentions(found, denied, nearness)

    keys = texts["key"].to_numpy()
    sample = np.flatnonzero(keys <= np.sort(keys)[:MAX_EXAMPLES].max(initial=0))
    taught = [
        place
        for place, each in enumerate(aspects)
        if each.by_meaning and not each.narrative and found[sample, place].sum() >= MIN_EXAMPLES
    ]
    examples = vectors[sample]
    readers = np.zeros((PARTS, len(aspects), examples.shape[1] + 1), dtype=np.float32)
    meaning = Meaning(readers, np.full(len(aspects), np.inf, dtype=np.float32))
    if taught:
        readers[:, taught] = _readers(examples, found[sample][:, taught], keys[sample] % PARTS)
        nearness[:, taught] = Meaning(readers[:, taught], meaning.bars[taught]).nearness(keys, vectors)
    free = ~found.any(axis=1)
    for place in taught:
        bar = np.quantile(nearness[found[:, place], place], BARS[aspects[place].contrast])
        bar = min(bar, CLEAR_SCORE) if aspects[place].contrast == "polarity" else bar
        near = np.flatnonzero(free & (nearness[:, place] > bar))
        taken = near[np.argsort(-nearness[near, place], kind="stable")]
        taken = taken[: int(MOST_ADDED * found[:, place].sum())]
        found[taken, place] = True
        meaning.bars[place] = nearness[taken, place].min(initial=np.inf) - 1e-4
    return Mentions(found, denied, nearness, meaning)


def _by_keyword(texts: pd.Series, aspects: Sequence[Aspect]) -> tuple[np.ndarray, np.ndarray]:
    stems = stem_texts(texts)
    found, affirmed = keyword_mentions(stems, aspects)
    denied = found & ~affirmed
    for place, each in enumerate(aspects):
        if each.narrative:
            found[:, place] = find_narrative(texts, stems, each.narrative)
    return found, denied


def _readers(vectors: np.ndarray, found: np.ndarray, part: np.ndarray) -> np.ndarray:
    """Ridge weights that predict keyword matches from sentence vectors, and so also find paraphrases.

    Each part's weights are fitted on the other parts. Otherwise they would memorise that a clause has no
    keyword, and give it a low score.
    """
    width = vectors.shape[1]
    table = np.hstack([vectors, np.ones((len(vectors), 1)), found], dtype=np.float32)
    grams = np.stack([(own := table[part == number]).T @ own for number in range(PARTS)]).astype(float)
    readers = []
    for gram in grams.sum(0) - grams:
        penalty = np.diag(np.append(np.full(width, PENALTY_PER_EXAMPLE * gram[width, width]), 0))
        inputs = gram[: width + 1]
        readers.append(np.linalg.solve(inputs[:, : width + 1] + penalty, inputs[:, width + 1 :]).T)
    return np.stack(readers)
