import numpy as np
import pytest

from causal_tasks.labels.keywords import find_keywords
from causal_tasks.simulate.phrases import load_bank
from causal_tasks.simulate.schools import simulate_schools
from causal_tasks.study import load_pack
from causal_tasks.text.sentences import split_clauses, split_reviews
from causal_tasks.text.stems import stem_texts

BANK = load_bank()
ASPECTS = load_pack("schools")


@pytest.mark.parametrize(("topic", "tone"), BANK.statements)
def test_a_wording_holds_keywords_of_its_own_aspect_and_no_other(topic, tone):
    wordings = BANK.statements[topic, tone] + BANK.sentences[topic, tone]
    found = find_keywords(stem_texts(wordings), ASPECTS)
    wrong = (found != [aspect.name == topic for aspect in ASPECTS]).any(axis=1)
    assert np.array(wordings)[wrong].tolist() == []


def test_openers_and_children_hold_no_keyword():
    fragments = BANK.openers + BANK.children["parent"] + BANK.children["pupil"]
    assert not find_keywords(stem_texts(fragments), ASPECTS).any()


@pytest.mark.parametrize("joint", ["and", "but"])
def test_joined_statements_split_back_into_the_same_two_clauses(joint):
    statements = [
        each.replace("<child>", "my little brother") for pool in BANK.statements.values() for each in pool
    ]
    for left, right in zip(statements, np.random.default_rng(0).permutation(statements), strict=True):
        assert split_clauses(f"{left}, {joint} {right}.") == [left, right]


def test_a_whole_sentence_is_one_clause():
    # A piece cut off an aspect's sentence would stay among the covariates and give its polarity away.
    for pool in BANK.sentences.values():
        assert [each for each in pool if split_clauses(each) != [each]] == []


def test_reviews_are_varied_and_fully_worded():
    texts = simulate_schools(3000).reviews["text"]
    assert texts.nunique() > 0.99 * len(texts)
    assert split_reviews(texts)["text"].nunique() > 10_000
    assert texts.str.fullmatch(r"[A-Z][^<>{}|]+\.").all()
    assert texts.str.contains(", but ").any()
