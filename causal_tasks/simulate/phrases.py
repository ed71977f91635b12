"""A bank of phrases, and the wording of planned reviews from it."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from itertools import product
from pathlib import Path

import numpy as np
import yaml

NEGATIVE, NEUTRAL, POSITIVE = -1, 0, 1
NO_CLAUSE = -1
_TONES = {"negative": NEGATIVE, "neutral": NEUTRAL, "positive": POSITIVE}

_JOINED_SHARE = 0.25
_WHOLE_SENTENCE_SHARE = 0.35
_OPENER_SHARE = 0.3


@dataclass(frozen=True)
class PhraseBank:
    """Every wording, spelt out. `statements` and `sentences` are keyed by topic and tone."""

    statements: dict[tuple[str, int], list[str]]
    sentences: dict[tuple[str, int], list[str]]
    openers: list[str]
    children: dict[str, list[str]]
    names: list[str]


@dataclass(frozen=True)
class Script:
    """What each review says. Arrays are reviews by clauses, in order, padded at the end with NO_CLAUSE."""

    topic_names: tuple[str, ...]
    topics: np.ndarray
    tones: np.ndarray
    children: np.ndarray  # one for each review


@cache
def load_bank() -> PhraseBank:
    written = yaml.safe_load(Path(__file__).with_name("school_phrases.yaml").read_bytes())
    statements: dict[tuple[str, int], list[str]] = {}
    sentences = {}
    for topic, wording in written["topics"].items():
        for label, templates in wording["sentences"].items():
            key = (topic, _TONES[label])
            sentences[key] = _spelt_out(templates)
            statements[key] = [
                f"{subject} {ending}"
                for group in wording["statements"]
                for subject, ending in product(_spelt_out(group["subjects"]), _spelt_out(group[label]))
            ]
    names = [" ".join(words) for words in product(*written["names"].values())]
    return PhraseBank(statements, sentences, written["openers"], written["children"], names)


def _spelt_out(templates: Iterable[str]) -> list[str]:
    return [
        "".join(wording)
        for template in templates
        for wording in product(*(part.split("|") for part in re.split(r"[{}]", template)))
    ]


def write_reviews(plan: Script, rng: np.random.Generator) -> list[str]:
    """The text of each review.

    A clause's wording depends only on its own topic and tone, so it reveals nothing about its neighbours.
    The "but" or "and" between two clauses does reveal something, but it is part of neither clause.
    """
    leads = _leading_clauses(plan.topics != NO_CLAUSE, rng)
    follows = np.roll(leads, 1, axis=1)
    clauses = _word_clauses(plan, leads | follows, rng)
    opposed = plan.tones * np.roll(plan.tones, -1, axis=1) < 0
    endings = np.array([". ", ", and ", ", but "], dtype=object)[leads * (1 + opposed)]

    texts = []
    for child, *row in zip(plan.children, clauses.tolist(), endings.tolist(), follows.tolist(), strict=True):
        text = ""
        for clause, ending, continues in zip(*row, strict=True):
            if clause:
                clause = clause.replace("<child>", child)
                text += (clause if continues else clause[0].upper() + clause[1:]) + ending
        texts.append(text.rstrip())
    return texts


def _leading_clauses(present: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Where a clause shares its sentence with the next. Two to five clauses make two to four sentences."""
    lengths = present.sum(axis=1, keepdims=True)
    place = np.arange(present.shape[1])
    chosen = (rng.random(present.shape) < _JOINED_SHARE) | ((lengths > 4) & (place == 2))
    return chosen & (place % 2 == 0) & (place + 1 < lengths) & (lengths > 2)


def _word_clauses(plan: Script, joined: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    bank = load_bank()
    clauses = np.full(plan.topics.shape, "", dtype=object)
    whole = ~joined & (rng.random(joined.shape) < _WHOLE_SENTENCE_SHARE)
    for topic, tone in bank.statements:
        wanted = (plan.topics == plan.topic_names.index(topic)) & (plan.tones == tone)
        for where, wordings in ((wanted & whole, bank.sentences), (wanted & ~whole, bank.statements)):
            clauses[where] = pick(wordings[topic, tone], where.sum(), rng)
    opened = ~joined & ~whole & (plan.tones != NEUTRAL) & (rng.random(joined.shape) < _OPENER_SHARE)
    clauses[opened] = pick(bank.openers, opened.sum(), rng) + " " + clauses[opened]
    return clauses


def pick(options: Iterable[str], count: int, rng: np.random.Generator) -> np.ndarray:
    """Draws with replacement, kept as Python strings so that a draw copies no text."""
    return rng.choice(np.array(list(options), dtype=object), count)
