import numpy as np
import pandas as pd
import pytest
from spacy.lang.en import English
from spacy.tokens import Doc

from causal_tasks.discovery.stories import count_stories
from causal_tasks.errors import InputError
from causal_tasks.labels.mentions import find_mentions
from causal_tasks.labels.triples import Triple, parser_missing, triples_of
from causal_tasks.study import Aspect, build_study

VOCAB = English().vocab


def parsed(tokens):
    """Each token is lemma/part of speech/relation/position of its head."""
    words, parts, relations, heads = zip(*(token.split("/") for token in tokens.split()), strict=True)
    return Doc(VOCAB, list(words), lemmas=words, pos=parts, deps=list(relations), heads=list(map(int, heads)))


@pytest.mark.parametrize(
    ("tokens", "agent", "negated"),
    [
        ("waiter/NOUN/nsubj/1 bring/VERB/ROOT/1 soup/NOUN/dobj/1", "waiter", False),
        ("soup/NOUN/nsubjpass/1 bring/VERB/ROOT/1 by/ADP/agent/1 waiter/NOUN/pobj/2", "waiter", False),
        ("waiter/NOUN/nsubj/2 never/ADV/neg/2 bring/VERB/ROOT/2 soup/NOUN/dobj/2", "waiter", True),
        ("no/DET/det/1 soup/NOUN/nsubjpass/2 bring/VERB/ROOT/2", "", True),
        ("waiter/NOUN/nsubj/1 come/VERB/ROOT/1 bring/VERB/conj/1 soup/NOUN/dobj/2", "waiter", False),
        ("Maria/PROPN/nsubj/1 bring/VERB/ROOT/1 soup/NOUN/dobj/1", "someone", False),
    ],
)
def test_a_parse_gives_who_did_what_to_whom(tokens, agent, negated):
    assert list(triples_of(parsed(tokens)))[-1] == Triple(agent, "bring", "soup", negated)


def test_like_agents_are_counted_together_and_denials_apart():
    acts = [("waiter", "forget", "order", False)] * 9 + [("server", "forget", "order", False)] * 6
    acts += [("chef", "burn", "steak", False)] * 8 + [("chef", "burn", "steak", True)] * 4
    stories = count_stories([[Triple(*act)] * 2 for act in acts], np.arange(27), np.ones(27))
    assert {each.sentence: each.reviews for each in stories} == {
        "waiter, forget, order": 15,
        "chef, burn, steak": 8,
        "chef, not burn, steak": 4,
    }


def test_a_narrative_with_keywords_is_refused():
    with pytest.raises(InputError, match="Remove its keywords"):
        build_study({"name": "s", "aspects": [{"name": "a", "keywords": "x", "narrative": {"verb": "go"}}]})


@pytest.mark.skipif(bool(parser_missing()), reason="needs spaCy's English model")
def test_a_narrative_aspect_finds_the_passive_and_irregular_forms_but_not_denials():
    told = {
        "The waiter forgot our order.": True,
        "Our orders were forgotten by the waiter.": True,
        "The waiter never forgot an order.": False,
        "I forgot the order.": False,
        "The waiter took our order.": False,
    }
    aspect = Aspect(name="lapse", narrative={"agent": "waiters", "verb": "forgot", "patient": "order"})
    assert aspect.contrast == "mention"
    assert find_mentions(pd.DataFrame({"text": list(told)}), None, [aspect]).found[:, 0].tolist() == [
        *told.values()
    ]
