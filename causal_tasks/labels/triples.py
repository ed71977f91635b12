"""Who did what to whom, read from spaCy's dependency parse (after Ash, Gauthier and Widmer)."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cache
from importlib.util import find_spec
from itertools import product
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pandas as pd
import Stemmer

from causal_tasks.errors import InputError
from causal_tasks.labels.keywords import find_keywords
from causal_tasks.study import Aspect, Narrative
from causal_tasks.text.stems import Stems

if TYPE_CHECKING:
    from spacy.language import Language
    from spacy.tokens import Doc, Token

MODEL = "en_core_web_sm"
MAX_CHARACTERS = 1000
SOMEONE = "someone"
PRONOUNS = dict.fromkeys(("i", "me", "we", "us"), "we")
PRONOUNS |= dict.fromkeys(("he", "him", "she", "her", "they", "them"), "they")
_NOTHING = ("nobody", "none", "nothing")


class Triple(NamedTuple):
    """Lemmas in lower case. A role that the clause leaves out is empty."""

    agent: str
    verb: str
    patient: str
    negated: bool


def parser_missing() -> str | None:
    if find_spec("spacy") and find_spec(MODEL):
        return None
    return (
        "Narratives need spaCy and its English model. Run `pip install 'whystars[narratives]'`, "
        f"then `python -m spacy download {MODEL}`."
    )


@cache
def _parser() -> Language:
    if reason := parser_missing():
        raise InputError(reason)
    import spacy

    return spacy.load(MODEL, exclude=["ner"])


def parse_triples(texts: Sequence[str]) -> list[list[Triple]]:
    parsed = _parser().pipe((text[:MAX_CHARACTERS] for text in texts), batch_size=256)
    return [list(triples_of(clause)) for clause in parsed]


def triples_of(clause: Doc) -> Iterator[Triple]:
    """The passive is turned round, so "it was lost by the porter" gives what "the porter lost it" does."""
    for verb in (token for token in clause if token.pos_ == "VERB"):
        governor = verb
        # "came and took it" and "forgot to bring it" leave the subject with the first verb.
        while governor.dep_ in ("conj", "xcomp") and not _children(governor, "nsubj", "nsubjpass"):
            governor = governor.head
        agents, patients = _children(governor, "nsubj"), _children(verb, "dobj")
        if subjects := _children(governor, "nsubjpass"):
            if verb == governor or _children(verb, "auxpass") or not patients:
                agents = [noun for by in _children(verb, "agent") for noun in _children(by, "pobj")]
                patients = patients or subjects
            else:
                agents = subjects
        if verb.dep_ == "xcomp" and verb != governor and (asked := _children(verb.head, "dobj")):
            agents = asked
        denied = bool(_children(verb, "neg") or (verb.dep_ == "xcomp" and _children(verb.head, "neg")))
        action = " ".join(each.lemma_.lower() for each in (verb, *_children(verb, "prt")))
        for (agent, no_agent), (patient, no_patient) in product(_role(agents), _role(patients)):
            if agent or patient:
                yield Triple(agent, action, patient, denied or no_agent or no_patient)


def _children(token: Token, *relations: str) -> list[Token]:
    return [child for child in token.children if child.dep_ in relations]


def _role(heads: list[Token]) -> list[tuple[str, bool]]:
    """Each word in a role, and whether it is denied, as in "no towels". A name is never kept."""
    words = []
    for noun in (each for head in heads for each in (head, *head.conjuncts)):
        denied = noun.lower_ in _NOTHING or any(child.lower_ == "no" for child in noun.children)
        common = noun.lemma_.lower() if noun.pos_ == "NOUN" and noun.lemma_.isalpha() else ""
        word = PRONOUNS.get(noun.lower_, SOMEONE if noun.pos_ == "PROPN" else common)
        words.append(("" if denied and noun.lower_ in (*_NOTHING, "one") else word, denied))
    return words or [("", False)]


def tells(triple: Triple, narrative: Narrative) -> bool:
    """Words match by stem, and a role that the narrative leaves empty matches anything."""
    roles = (narrative.agent, narrative.verb, narrative.patient)
    return triple.negated == narrative.negated and all(
        not wanted or _stem(word) in map(_stem, wanted)
        for word, wanted in zip(triple[:3], roles, strict=True)
    )


@cache
def _stem(phrase: str) -> str:
    words = PRONOUNS.get(phrase.lower(), phrase.lower()).split()
    return " ".join(Stemmer.Stemmer("english").stemWords(words))


def find_narrative(texts: pd.Series, stems: Stems, narrative: Narrative) -> np.ndarray:
    """Which texts contain the narrative. Only those that hold a form of its verb are parsed."""
    irregular = _parser().get_pipe("lemmatizer").lookups.get_table("lemma_exc")["verb"]  # type: ignore[attr-defined]
    verbs = [verb.lower().split() for verb in narrative.verb]
    verbs += [[lemma, *rest] for first, *rest in verbs for lemma in irregular.get(first, ())]
    narrative = narrative.model_copy(update={"verb": tuple(map(" ".join, verbs))})
    heads = {_stem(verb[0]) for verb in verbs}
    forms = [form for form, lemmas in irregular.items() if not heads.isdisjoint(map(_stem, lemmas))]
    wanted = Aspect(name="verb", keywords=(*(verb[0] for verb in verbs), *forms))
    found = find_keywords(stems, [wanted])[:, 0]
    parsed = parse_triples(texts[found].tolist())
    found[found] = [any(tells(each, narrative) for each in triples) for triples in parsed]
    return found
