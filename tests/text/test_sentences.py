import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from causal_tasks.text.sentences import split_reviews


def clauses(text):
    return split_reviews([text])["text"].tolist()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("That was about it.But we left", ["That was about it", "we left"]),
        ("Dr. Lee paid $3.50 for it. Fine!", ["Dr. Lee paid $3.50 for it", "Fine!"]),
        ("Lovely soup but the waiter was rude", ["Lovely soup", "the waiter was rude"]),
        ("The soup was hot and the bread was stale", ["The soup was hot", "the bread was stale"]),
        ("Great soup, slow service", ["Great soup", "slow service"]),
        ("The soup was hot, thick and salty", ["The soup was hot, thick and salty"]),
        ("Nothing but praise for them", ["Nothing but praise for them"]),
    ],
)
def test_reviews_are_cut_where_a_new_opinion_can_start(text, expected):
    assert clauses(text) == expected


@pytest.mark.parametrize(
    "restated",
    ["Five Stars", "5/5", "I would give it 4.5 stars!", "★★★★", "2 out of 5", "One star", "I rate it a 3"],
)
def test_a_restated_rating_is_removed(restated):
    assert clauses(f"{restated}\nThe soup was hot.") == ["The soup was hot"]


@pytest.mark.parametrize("text", ["We went on 3/5/2020", "The star of the show", "I missed 2 out of 5 times"])
def test_what_only_looks_like_a_rating_stays(text):
    assert clauses(text) == [text]


@settings(derandomize=True, deadline=None)
@given(
    st.lists(st.sampled_from(["soup", "Waiter", "was", "é", ", ", ". ", "!", "\n", " - ", " "]), max_size=400)
)
def test_no_word_is_lost(parts):
    text = " ".join(parts)
    assert re.findall(r"\w+", " ".join(clauses(text))) == re.findall(r"\w+", text)
