"""Which clauses hold an aspect's keywords. Words match by stem, and phrases as consecutive stems."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import islice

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
    """Each distinct run of characters between spaces is cleaned and stemmed once, however often it occurs."""
    whole = pa.array(texts, pa.large_string())
    runs = pc.utf8_split_whitespace(whole.combine_chunks() if isinstance(whole, pa.ChunkedArray) else whole)
    coded = pc.dictionary_encode(pc.list_flatten(runs))
    plain = pc.utf8_normalize(pc.utf8_lower(coded.dictionary), "NFKD")
    plain = pc.replace_substring_regex(plain, r"\p{Mn}|['’]s\b|['’]", "")
    by_run = pc.utf8_split_whitespace(pc.replace_substring_regex(plain, r"[^\pL\pN]+", " "))
    flat = pc.list_flatten(by_run)
    real = pc.not_equal(flat, "")
    words = pc.dictionary_encode(flat.filter(real))
    counts = np.bincount(pc.list_parent_indices(by_run).filter(real).to_numpy(), minlength=len(by_run))
    offsets = np.append(0, np.cumsum(counts))
    spread = pa.LargeListArray.from_arrays(offsets, words.indices).take(coded.indices)
    distinct, word_ids = words.dictionary.to_numpy(zero_copy_only=False), spread.values.to_numpy()
    stem_of_word, vocabulary = pd.factorize(
        np.array(Stemmer.Stemmer("english").stemWords(distinct), dtype=object)
    )
    by_use = np.argsort(-np.bincount(word_ids, minlength=len(distinct)), kind="stable")
    lengths = np.diff(spread.offsets.to_numpy()[runs.offsets.to_numpy()])
    return Stems(
        ids=stem_of_word.astype(np.int32)[word_ids],
        owner=np.repeat(np.arange(len(texts), dtype=np.int32), lengths),
        vocabulary=pd.Index(vocabulary),
        spellings=distinct[by_use[np.unique(stem_of_word[by_use], return_index=True)[1]]],
        texts=len(texts),
    )


def find_keywords(stems: Stems, aspects: Sequence[Aspect]) -> np.ndarray:
    """(texts, aspects) booleans."""
    return find_mentions(stems, aspects)[0]


def find_mentions(stems: Stems, aspects: Sequence[Aspect]) -> tuple[np.ndarray, np.ndarray]:
    """(texts, aspects) booleans: where a keyword stands, and where one does that no negation governs.

    A phrase claims its words: with "wine list" under drinks and "list" under booking, only drinks is found.
    """
    found, affirmed = np.zeros((2, stems.texts, len(aspects)), dtype=bool)
    claimed = np.zeros(len(stems.ids), dtype=bool)
    phrases = _phrases(aspects, stems.vocabulary)
    negation, filler = (stems.vocabulary.isin(_stems_of(words)) for words in (_NEGATIONS, _FILLERS))
    for length in sorted({len(phrase) for own in phrases for phrase in own}, reverse=True):
        tables = [[phrase for phrase in own if len(phrase) == length] for own in phrases]
        opens = np.flatnonzero(_opens(stems, [phrase for own in tables for phrase in own])[stems.ids])
        opens = opens[(opens + length <= len(stems.ids)) & ~claimed[opens]]
        for column, table in enumerate(tables):
            at = _starts(stems, opens, table)
            found[stems.owner[at], column] = True
            affirmed[stems.owner[at[~_negated(stems, at, negation, filler)]], column] = True
            claimed[(at[:, None] + np.arange(length)).ravel()] = True
    return found, affirmed


@cache
def _stems_of(words: str) -> pd.Index:
    return stem_texts([words]).vocabulary


def _negated(stems: Stems, at: np.ndarray, negation: np.ndarray, filler: np.ndarray) -> np.ndarray:
    """Which of these words follow a negation with nothing between but fillers, as in "never saw any mice"."""
    negated, reached = np.zeros(len(at), dtype=bool), np.ones(len(at), dtype=bool)
    for back in range(1, _NEGATION_REACH + 1):
        before = np.maximum(at - back, 0)
        reached &= (at >= back) & (stems.owner[before] == stems.owner[at])
        negated |= reached & negation[stems.ids[before]]
        reached &= filler[stems.ids[before]]
    return negated


def _phrases(aspects: Sequence[Aspect], vocabulary: pd.Index) -> list[list[np.ndarray]]:
    """Each aspect's keywords as ids in `vocabulary`, less those that no text could hold."""
    own = stem_texts([word for aspect in aspects for word in aspect.keywords])
    ids = vocabulary.get_indexer(own.vocabulary)[own.ids]
    phrases = iter(np.split(ids, np.searchsorted(own.owner, np.arange(1, own.texts))))
    return [
        [phrase for phrase in islice(phrases, len(aspect.keywords)) if len(phrase) and phrase.min() >= 0]
        for aspect in aspects
    ]


def _opens(stems: Stems, phrases: list[np.ndarray]) -> np.ndarray:
    """A mask over the vocabulary: the stems that begin one of these phrases."""
    opens = np.zeros(len(stems.vocabulary), dtype=bool)
    opens[[phrase[0] for phrase in phrases]] = True
    return opens


def _starts(stems: Stems, among: np.ndarray, phrases: list[np.ndarray]) -> np.ndarray:
    """The places `among` at which one of these phrases, all of one length, begins."""
    if not phrases:
        return among[:0]
    at, length = among[_opens(stems, phrases)[stems.ids[among]]], len(phrases[0])
    if length == 1:
        return at
    at = at[stems.owner[at] == stems.owner[at + length - 1]]
    at = at[np.isin(stems.ids[at + 1], [phrase[1] for phrase in phrases])]
    windows = stems.ids[at[:, None] + np.arange(length)]
    return at[np.any([(windows == phrase).all(axis=1) for phrase in phrases], axis=0)]
