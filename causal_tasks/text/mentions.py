"""Which clauses hold an aspect's keywords. Words match by stem, and phrases as consecutive stems."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import Stemmer

from causal_tasks.study import Aspect

_NEGATIONS = "no not never without zero nor don't doesn't didn't isn't wasn't aren't weren't haven't hasn't"
_FILLERS = (
    "a an any single ever once been be is was have has had see saw seen notice find found heard experience "
    "witness sign trace problem issue trouble tolerate of with for at all really"
)
_NEGATION_REACH = 5


@dataclass(frozen=True)
class Stems:
    """Texts as one flat run of stems: `ids` index `vocabulary`, and `owner` is each stem's text.

    `spellings` holds the commonest word with each stem.
    """

    ids: np.ndarray
    owner: np.ndarray
    vocabulary: pd.Index
    spellings: np.ndarray
    texts: int


def stem_texts(texts: Sequence[str] | pd.Series) -> Stems:
    plain = pc.utf8_normalize(pc.utf8_lower(pa.array(texts, pa.large_string())), "NFKD")
    plain = pc.replace_substring_regex(plain, r"\p{Mn}|['’]s\b|['’]", "")
    words = pc.utf8_split_whitespace(pc.utf8_trim(pc.replace_substring_regex(plain, r"[^\pL\pN]+", " "), " "))
    if isinstance(words, pa.ChunkedArray):
        words = words.combine_chunks()
    coded = pc.dictionary_encode(pc.list_flatten(words))
    distinct, word_ids = coded.dictionary.to_numpy(zero_copy_only=False), coded.indices.to_numpy()
    stem_of_word, vocabulary = pd.factorize(
        np.array(Stemmer.Stemmer("english").stemWords(distinct), dtype=object)
    )
    by_use = np.argsort(-np.bincount(word_ids, minlength=len(distinct)), kind="stable")
    return Stems(
        ids=stem_of_word.astype(np.int32)[word_ids],
        owner=pc.list_parent_indices(words).to_numpy().astype(np.int32),
        vocabulary=pd.Index(vocabulary),
        spellings=distinct[by_use[np.unique(stem_of_word[by_use], return_index=True)[1]]],
        texts=len(texts),
    )


def find_keywords(stems: Stems, aspects: Sequence[Aspect], affirmed: bool = False) -> np.ndarray:
    """(texts, aspects) booleans. With `affirmed`, a keyword that a negation governs does not count.

    A phrase claims its words: with "wine list" under drinks and "list" under booking, only drinks is found.
    """
    found = np.zeros((stems.texts, len(aspects)), dtype=bool)
    claimed = _negated(stems) if affirmed else np.zeros(len(stems.ids), dtype=bool)
    phrases = [_phrases(aspect, stems.vocabulary) for aspect in aspects]
    for length in sorted({len(phrase) for own in phrases for phrase in own}, reverse=True):
        starts = [_starts(stems, [phrase for phrase in own if len(phrase) == length]) for own in phrases]
        for column, at in enumerate(starts):
            found[stems.owner[at[~claimed[at]]], column] = True
        claimed[(np.concatenate(starts)[:, None] + np.arange(length)).ravel()] = True
    return found


def _negated(stems: Stems) -> np.ndarray:
    """The words that follow a negation with nothing between but fillers, as in "never saw any mice"."""
    negation, filler = (
        stems.vocabulary.isin(stem_texts([words]).vocabulary)[stems.ids[:-1]]
        for words in (_NEGATIONS, _FILLERS)
    )
    joined, negated = stems.owner[1:] == stems.owner[:-1], np.zeros(len(stems.ids), dtype=bool)
    for _ in range(_NEGATION_REACH):
        negated[1:] = joined & (negation | (filler & negated[:-1]))
    return negated


def _phrases(aspect: Aspect, vocabulary: pd.Index) -> list[np.ndarray]:
    """The aspect's keywords as ids in `vocabulary`, less those that no text could hold."""
    if not aspect.keywords:
        return []
    own = stem_texts(list(aspect.keywords))
    ids = vocabulary.get_indexer(own.vocabulary)[own.ids]
    return [
        phrase
        for phrase in np.split(ids, np.flatnonzero(np.diff(own.owner)) + 1)
        if len(phrase) and phrase.min() >= 0
    ]


def _starts(stems: Stems, phrases: list[np.ndarray]) -> np.ndarray:
    """Where any of these phrases, all of one length, begins."""
    if not phrases:
        return np.empty(0, dtype=np.intp)
    table = np.stack(phrases)
    length = table.shape[1]
    opens = np.zeros(len(stems.vocabulary), dtype=bool)
    opens[table[:, 0]] = True
    at = np.flatnonzero(opens[stems.ids[: max(0, len(stems.ids) - length + 1)]])
    if length == 1:
        return at
    at = at[stems.owner[at] == stems.owner[at + length - 1]]
    windows = pd.MultiIndex.from_arrays([stems.ids[at + step] for step in range(length)])
    return at[windows.isin(pd.MultiIndex.from_arrays(list(table.T)))]
