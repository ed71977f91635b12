"""Reviews cut into sentences, and sentences into clauses that can each hold one opinion.

The cuts never depend on the aspects, so one vector for each clause serves every study.
"""

import re
from collections.abc import Iterable

import numpy as np
import pandas as pd

_ABBREVIATIONS = ("mr", "mrs", "ms", "dr", "prof", "st", "vs", "e.g", "i.e", "approx", "a.m", "p.m")
_NOT_ABBREVIATED = "".join(rf"(?<!\b{re.escape(short)}\.)" for short in _ABBREVIATIONS)
_SENTENCE_END = re.compile(
    r"[\r\n]+"
    rf"|(?<=[.!?…])(?i:{_NOT_ABBREVIATED})(?<!\b[A-HJ-Z]\.)(?:[\"”')]*\s+|(?<=[a-z!?.)][.!?])(?=[A-Z]))"
    r"|(?<=\.\.)(?=[a-z])|(?<=[。！？])"
)

_CONTRAST = re.compile(
    r"[;•]|\s[-–—]+\s|--+|—"
    r"|\b(?:(?<!nothing )(?<!anything )(?<!everything )(?<!help )but|however|although|whereas)\b,?"
    r"|,\s*(?:(?:even )?though|yet|while|except)\s",
    re.IGNORECASE,
)
_JOINT = re.compile(r"(,\s*(?:and |& )?(?!\d)|\s(?:and|&)\s)", re.IGNORECASE)
_VERB = re.compile(
    r"\b(?:(?:was|were|is|are|has|had|have|does|did|could|would)(?:n['’]?t)?|seem(?:ed|s)|took|came|felt"
    r"|tasted|tastes|looked|looks|needs|made|makes|gave|gives)\b|\b(?:it|he|she|they|that)['’](?:s|re)\b",
    re.IGNORECASE,
)
_MAX_SUBJECT_CHARACTERS = 30
_MAX_TAG_WORDS = 4
# Encoders cut long input, so a run-on is cut here first and none of it is lost.
_MAX_CLAUSE_CHARACTERS = 400
_PIECE = re.compile(rf"\S.{{0,{_MAX_CLAUSE_CHARACTERS}}}(?=\s|$)|\S{{1,{_MAX_CLAUSE_CHARACTERS}}}")

_NUMBER = r"(?:\d{1,2}(?:[.,]\d)?|zero|one|two|three|four|five|ten)(?: and a half| 1/2)?\+*"
_RATING = (
    rf"(?<![\w/.$]){_NUMBER}(?:\s*(?:out of|of|/)\s*(?:5|10|five|ten))?[\s-]*(?:stars?\b|\*)"
    rf"|(?<![\w/.$]){_NUMBER}\s*(?:out of|/)\s*(?:5|10|five|ten)\b(?![/%-]| (?:times|of|people)\b)"
    r"|[★☆⭐]+\ufe0f?"
)
_RATING_VERB = rf"\b(?:giv(?:e|ing)|gave|rat(?:e|ed|ing)) (?:it|this|them|him|her) an? {_NUMBER}(?=\W*$)"
_RESTATED = re.compile(f"{_RATING}|{_RATING_VERB}", re.IGNORECASE)
_MAY_RESTATE = re.compile(r"star|out of|[/*★☆⭐]| an? \S+\W*$", re.IGNORECASE)
# With its number removed, "I would give it five stars" still hints at the rating, so the clause is dropped.
_ONLY_RATES = re.compile(
    r"(?:\W|\b(?:i|we|d|ll|m|am|would|will|only|just|so|give|gave|giving|gets?|rate[ds]?|rating|review|it"
    r"|this|them|him|her|an?|solid|deserves|definitely|overall|from|me|is|why|that|s|all|the|way)\b)*",
    re.IGNORECASE,
)
_WORD = re.compile(r"[^\W\d_]")


def split_reviews(texts: Iterable[str]) -> pd.DataFrame:
    """One row for each clause, in order: `review` (its position), `sentence` (a running number), `text`."""
    reviews, sentences, clauses = [], [], []
    number = 0
    for position, text in enumerate(texts):
        for sentence in split_sentences(text):
            if own := split_clauses(sentence):
                reviews += [position] * len(own)
                sentences += [number] * len(own)
                clauses += own
                number += 1
    return pd.DataFrame(
        {
            "review": np.array(reviews, dtype=np.int32),
            "sentence": np.array(sentences, dtype=np.int32),
            "text": pd.array(clauses, dtype="str"),
        }
    )


def split_sentences(text: str) -> list[str]:
    return [" ".join(words) for sentence in _SENTENCE_END.split(text) if (words := sentence.split())]


def split_clauses(sentence: str) -> list[str]:
    """The clauses that hold a word, without restated ratings and without the words that joined them.

    A conjunction left on a clause would reveal that its neighbour was removed, and so the treatment.
    """
    clauses = []
    for piece in _PIECE.findall(sentence) if len(sentence) > _MAX_CLAUSE_CHARACTERS else (sentence,):
        for side in _CONTRAST.split(piece):
            for clause in _statements(side):
                clause = _without_rating(clause).strip(" ,.:;-")
                if _WORD.search(clause):
                    clauses.append(clause)
    return clauses


def _statements(text: str) -> list[str]:
    """Cut at a comma or "and" where both sides stand alone, which leaves lists whole."""
    parts = _JOINT.split(text)
    statements = [parts[0]]
    for joint, right in zip(parts[1::2], parts[2::2], strict=True):
        if _stand_alone(statements[-1], right):
            statements.append(right)
        else:
            statements[-1] += joint + right
    return statements


def _stand_alone(left: str, right: str) -> bool:
    left_verb, right_verb = _VERB.search(left), _VERB.search(right)
    left_words = len(left.split())
    if right_verb:
        has_subject = 0 < right_verb.start() <= _MAX_SUBJECT_CHARACTERS
        return has_subject and (left_verb is not None or left_words > _MAX_TAG_WORDS)
    # "Great food, slow service"
    return not left_verb and 2 <= left_words <= _MAX_TAG_WORDS and 2 <= len(right.split()) <= _MAX_TAG_WORDS


def _without_rating(clause: str) -> str:
    if not _MAY_RESTATE.search(clause):
        return clause
    rest, found = _RESTATED.subn(" ", clause)
    if not found:
        return clause
    return "" if _ONLY_RATES.fullmatch(rest) else " ".join(rest.split())
