import numpy as np
import pandas as pd
import pytest

from causal_tasks.errors import InputError
from causal_tasks.labels.coverage import best_pack
from causal_tasks.labels.distil import budget_for, distil_tone
from causal_tasks.labels.given import given_labels
from causal_tasks.labels.keywords import find_keywords
from causal_tasks.labels.mentions import find_mentions
from causal_tasks.labels.reviews import label_reviews
from causal_tasks.study import Aspect, Study
from causal_tasks.text.corpus import build_corpus
from causal_tasks.text.encoder import Encoder
from causal_tasks.text.pretrained import locate
from causal_tasks.text.stems import stem_texts


def found(texts, *keyword_lists):
    aspects = [Aspect(name=str(place), keywords=words) for place, words in enumerate(keyword_lists)]
    return find_keywords(stem_texts(texts), aspects).astype(int).tolist()


def test_keywords_match_inflections_and_never_parts_of_words():
    assert found(["She was BULLIED", "the bully's gang", "a bulletin", ""], ["bully"]) == [[1], [1], [0], [0]]


def test_a_phrase_needs_its_words_together_in_one_text():
    texts = ["the wait-staff", "staff wait", "a long wait", "staff were kind"]
    assert found(texts, ["wait staff"]) == [[1], [0], [0], [0]]


def test_a_phrase_claims_its_words_from_other_aspects():
    assert found(["the wine list", "a list"], ["wine list"], ["list"]) == [[1, 0], [0, 1]]


def test_keywords_are_plain_text_and_accents_do_not_matter():
    assert found(["nice decor", "anything"], ["décor", "a.*"]) == [[1], [0]]


def test_a_review_that_praises_and_faults_an_aspect_is_mixed():
    clauses = pd.DataFrame({"review": [0, 1, 2, 2, 3]})
    mentions = np.array([[1, 0], [1, 1], [1, 0], [1, 0], [0, 0]], dtype=bool)
    aspects = [Aspect(name="a", keywords=["a"]), Aspect(name="b", contrast="mention", keywords=["b"])]
    labels = label_reviews(clauses, mentions, np.array([0.9, -0.9, 0.9, -0.9, 0.9]), aspects)
    assert labels.to_numpy().tolist() == [
        [0, 0, "positive"],
        [1, 0, "negative"],
        [1, 1, "mentioned"],
        [2, 0, "mixed"],
    ]


def test_the_student_matches_the_judge_within_the_budget():
    random = np.random.default_rng(0)
    vectors = random.normal(size=(20_000, 16))
    truth, asked = np.tanh(vectors[:, 0] + random.normal(0, 0.2, 20_000)), []

    def judge(rows):
        asked.extend(rows)
        return truth[rows]

    tone = distil_tone(random.permutation(20_000), vectors, np.ones((20_000, 1), dtype=bool), judge)
    assert len(asked) == len(set(asked)) == budget_for(20_000)
    # The student alone would get about 94%, so this needs the doubtful clauses to reach the judge.
    assert np.mean(np.sign(tone) == np.sign(truth)) > 0.975


@pytest.mark.parametrize("reviews", [200, 3000])
def test_school_reviews_get_the_schools_pack(by_school, reviews):
    assert best_pack(by_school.reviews["text"][:reviews])[0] == "schools"


@pytest.mark.parametrize(
    ("text", "denied"),
    [
        ("There is no bullying here", True),
        ("We have never seen any bullying", True),
        ("My son hasn't been bullied", True),
        ("They do not stop the bullying", False),
        ("I have never seen such bullying", False),
        ("No bullying they said and he was bullied daily", False),
    ],
)
def test_a_mention_that_is_negated_is_a_denial(text, denied):
    topics = find_mentions(pd.DataFrame({"text": [text]}), None, [Aspect(name="b", keywords=["bully"])])
    assert (topics.found[0, 0], topics.denied[0, 0]) == (True, denied)


def test_mentions_are_found_by_meaning_where_the_keywords_are_silent():
    opinions = [
        "was slow",
        "was kind",
        "was awful",
        "was great",
        "seemed fine",
        "let us down",
        "impressed us",
    ]
    subjects = [
        "waiter",
        "waitress",
        "server",
        "host",
        "staff",
        "soup",
        "steak",
        "pasta",
        "room",
        "view",
        "price",
    ]
    texts = [
        f"{start} {subject} {opinion}"
        for start in ("The", "Our")
        for subject in subjects
        for opinion in opinions
    ]
    corpus = build_corpus(pd.Series([*texts, "The employees were kind", "The salad was great"]))
    vectors = Encoder(locate(Study(name="defaults").encoder)[0])(corpus.texts["text"].tolist())
    service = Aspect(name="service", keywords=subjects[:5])
    assert find_mentions(corpus.texts, vectors, [service]).found[:, 0].nonzero()[0][-1] == len(texts)
    assert find_mentions(corpus.texts, vectors, [service]).found.sum() == 71
    assert (
        find_mentions(corpus.texts, vectors, [service.model_copy(update={"by_meaning": False})]).found.sum()
        == 70
    )


@pytest.mark.parametrize(
    ("contrast", "cells", "expected"),
    [
        ("polarity", ["Positive", "neg", "absent", None], {0: "positive", 1: "negative", 3: "unknown"}),
        ("polarity", [1, -1, 0], {0: "positive", 1: "negative"}),
        ("polarity", [1, 0], {0: "positive", 1: "negative"}),
        ("mention", [1, 0, None], {0: "mentioned", 2: "unknown"}),
        ("mention", ["yes", None], {0: "mentioned"}),
    ],
)
def test_a_label_column_is_read_as_people_write_it(contrast, cells, expected):
    labels = given_labels(pd.Series(cells), Aspect(name="a", column="a", contrast=contrast))
    assert labels.set_index("review")["label"].to_dict() == expected


def test_a_sub_rating_is_refused_as_a_label_column():
    with pytest.raises(InputError, match="holds '4'"):
        given_labels(pd.Series([1, 4, 5]), Aspect(name="a", column="a"))


def judged(keys, vectors, mentions):
    """The rows that reach the judge, whose tone is the first dimension with some noise."""
    truth, asked = np.tanh(vectors[:, 0] + 0.5 * np.sin(keys % 1_000)), []
    distil_tone(keys, vectors, mentions, lambda rows: asked.extend(rows) or truth[rows])
    return set(asked)


def test_a_night_with_a_few_new_clauses_judges_nearly_the_same_ones():
    random = np.random.default_rng(0)
    keys, vectors = random.integers(2**63, size=202_000), random.normal(size=(202_000, 16))
    first, second = (
        judged(keys[:size], vectors[:size], np.ones((size, 1), bool)) for size in (200_000, 202_000)
    )
    assert len(second - first) < 0.05 * len(second)


def test_a_rare_aspect_is_judged_before_a_common_one():
    random = np.random.default_rng(0)
    rare = np.arange(40_000) < 100
    asked = judged(
        random.permutation(40_000), random.normal(size=(40_000, 16)), np.column_stack([rare, ~rare])
    )
    assert asked >= set(range(100))
