"""Which words could name an aspect, and which of them occur in the same contexts."""

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.cluster import AgglomerativeClustering
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from causal_tasks.text.stems import Stems, stem_texts
from causal_tasks.text.terms import find_terms

MIN_USES = 5
CLAUSES_PER_USE = 2000
MAX_NOUNS = 600
MAX_CONTEXT_WORDS = 4000
MIN_NOUN_SHARE = 0.15
MAX_CAPITAL_SHARE = 0.5
MAX_DISTANCE = 0.82
MIN_GROUP = 3

# Nouns that reviews of anything use: time, amount, the writer's own circle, and overall verdicts.
_EVERYDAY = (
    "time day night week weekend month year hour minute morning afternoon evening moment past end start "
    "spring summer autumn winter thing lot bit couple rest half way kind type sort fact point reason "
    "place people person guy man woman lady boy girl child children kid son daughter wife husband family "
    "friend oldest youngest review reviewer comment star rating opinion experience problem issue complaint "
    "best worst better good bad great positive negative plus "
    "choice doubt future hesitation pleasure joy delight disappointment"
)


def content_words(stems: Stems) -> np.ndarray:
    """A mask over the vocabulary: words in use that are not function words."""
    plain = [word.isalpha() and len(word) > 2 and word not in ENGLISH_STOP_WORDS for word in stems.spellings]
    return np.array(plain, dtype=bool) & (np.bincount(stems.ids, minlength=len(plain)) >= MIN_USES)


def common_nouns(stems: Stems, texts: pd.Series) -> np.ndarray:
    """Ids of the words that name things, commonest first, less everyday ones and proper names.

    No tagger is needed: a noun often closes a phrase that an article opened, or stands before "is".
    """

    def among(words: str) -> np.ndarray:
        return np.isin(stems.spellings, words.split())[stems.ids]

    last = np.append(stems.owner[1:] != stems.owner[:-1], True)
    opened = np.roll(among("the a an no of") & ~last, 1)
    closes = last | np.roll(among(" ".join(ENGLISH_STOP_WORDS)), -1)
    subject = ~last & np.roll(among("is was are were"), -1)
    uses = np.bincount(stems.ids)
    nouns = np.bincount(stems.ids, (opened & closes) | subject) >= MIN_NOUN_SHARE * uses

    inner = stem_texts(texts.str.findall(r"(?<=\s)[A-Z][a-z]+").str.join(" "))
    capitals = pd.Series(np.bincount(inner.ids), inner.vocabulary).reindex(stems.vocabulary, fill_value=0)
    nouns &= capitals.to_numpy() <= MAX_CAPITAL_SHARE * uses
    nouns &= content_words(stems) & ~stems.vocabulary.isin(stem_texts([_EVERYDAY]).vocabulary)
    return _commonest(stems, nouns & (uses >= stems.texts / CLAUSES_PER_USE), MAX_NOUNS)


def _commonest(stems: Stems, mask: np.ndarray, most: int) -> np.ndarray:
    ids = np.flatnonzero(mask)
    return ids[np.argsort(-np.bincount(stems.ids)[ids], kind="stable")][:most]


def word_groups(stems: Stems, nouns: np.ndarray) -> list[np.ndarray]:
    """Sets of these nouns that occur with each other or with the same words, most used first."""
    if len(nouns) < MIN_GROUP:
        return []
    context = _commonest(stems, content_words(stems), MAX_CONTEXT_WORDS)
    present = sparse.csc_array(find_terms(stems).present)
    itself = nouns[:, None] == context
    profiles = associations(np.where(itself, 0, (present[:, nouns].T @ present[:, context]).toarray()))
    # Each word gets its highest score with itself, which makes it resemble the words that it occurs with.
    labels = cluster_rows(np.where(itself, profiles.max(axis=1, keepdims=True), profiles), MAX_DISTANCE)
    groups = [nouns[labels == label] for label in np.flatnonzero(np.bincount(labels) >= MIN_GROUP)]
    uses = np.bincount(stems.ids)
    return sorted(groups, key=lambda group: -uses[group].sum())


def associations(counts: np.ndarray) -> np.ndarray:
    """Positive pointwise mutual information, smoothed so that one chance meeting counts for little."""
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / max(counts.sum(), 1)
    return np.log((counts + 1) / (expected + 1)).clip(0)


def cluster_rows(profiles: np.ndarray, distance: float) -> np.ndarray:
    """Average linkage by cosine. A row of zeros stays alone."""
    labels, known = len(profiles) + np.arange(len(profiles)), profiles.any(axis=1)
    if known.sum() > 1:
        model = AgglomerativeClustering(None, metric="cosine", linkage="average", distance_threshold=distance)
        labels[known] = model.fit_predict(profiles[known])
    return labels
