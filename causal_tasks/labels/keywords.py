"""Which clauses hold an aspect's keywords. Words match by stem, and phrases as consecutive stems."""

from collections.abc import Sequence
from functools import cache
from itertools import islice

import numpy as np
import pandas as pd

from causal_tasks.study import Aspect
from causal_tasks.text.stems import Stems, stem_texts

_NEGATIONS = "no not never without zero nor don't doesn't didn't isn't wasn't aren't weren't haven't hasn't"
_FILLERS = (
    "a an any single ever once been be is was have has had see saw seen notice find found heard experience "
    "witness sign trace problem issue trouble tolerate of with for at all really"
)
_NEGATION_REACH = 5


def find_keywords(stems: Stems, aspects: Sequence[Aspect]) -> np.ndarray:
    """(texts, aspects) booleans."""
    return keyword_mentions(stems, aspects)[0]


def keyword_mentions(stems: Stems, aspects: Sequence[Aspect]) -> tuple[np.ndarray, np.ndarray]:
    """(texts, aspects) booleans: which texts hold a keyword, and which hold one that is not negated.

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
