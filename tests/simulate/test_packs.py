import numpy as np
import pytest

from causal_tasks.labels.keywords import find_keywords
from causal_tasks.study import load_pack, pack_names
from causal_tasks.text.stems import stem_texts


@pytest.mark.parametrize("pack", pack_names())
def test_each_keyword_finds_its_own_aspect_and_no_other(pack):
    aspects = load_pack(pack)
    for aspect in aspects:
        found = find_keywords(stem_texts(aspect.keywords), aspects)
        wrong = (found != [other is aspect for other in aspects]).any(axis=1)
        assert np.array(aspect.keywords)[wrong].tolist() == []


@pytest.mark.parametrize(
    ("pack", "text"),
    [
        ("restaurants", "A friend managed to get us in, and I can't wait to go back"),
        ("hotels", "We stayed at this hotel with friends"),
        ("food_products", "My favorite flavor of ice cream contains a bit of everything"),
        ("schools", "As a result I give this state of the art school a five star rating"),
        ("teachers", "You are responsible for coming to class"),
        ("apps", "I added this app to my phone"),
        ("employers", "My favorite company so far"),
    ],
)
def test_everyday_words_that_resemble_a_keyword_find_nothing(pack, text):
    assert not find_keywords(stem_texts([text]), load_pack(pack)).any()
