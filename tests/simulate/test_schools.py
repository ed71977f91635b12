from datetime import date

import numpy as np
import pandas as pd
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LinearRegression, LogisticRegression

from causal_tasks.errors import InputError
from causal_tasks.labels.keywords import find_keywords
from causal_tasks.simulate.schools import simulate_schools
from causal_tasks.study import load_pack
from causal_tasks.text.sentences import split_reviews, split_sentences
from causal_tasks.text.stems import stem_texts

ASPECTS = load_pack("schools")
NAMES = [aspect.name for aspect in ASPECTS]
TRAITS = ["buildings", "teachers"]


@pytest.fixture(scope="module")
def by_school():
    return simulate_schools(4000)


@pytest.fixture(scope="module")
def by_review():
    return simulate_schools(25, level="review", reviews_per_school=1000)


@pytest.fixture(params=["by_school", "by_review"])
def simulation(request):
    return request.getfixturevalue(request.param)


def unit_key(simulation):
    return "review_id" if "review_id" in simulation.states else "entity"


def units(simulation):
    key = unit_key(simulation)
    return simulation.states.join(simulation.reviews.groupby(key)["rating"].mean(), on=key)


def oracle(simulation, name):
    """The effect adjusted for the traits alone, as a perfect reader of the remaining text would."""
    table = units(simulation)
    return LinearRegression().fit(table[[name, *TRAITS]].astype(float), table["rating"]).coef_[0]


def test_adjusting_for_the_traits_recovers_the_truth(simulation):
    assert {name: oracle(simulation, name) for name in NAMES} == pytest.approx(simulation.truth, abs=0.04)


def test_naive_gaps_mislead_in_size_and_in_order(simulation):
    table, truth = units(simulation), pd.Series(simulation.truth)
    naive = pd.Series({name: table.groupby(name)["rating"].mean().diff().iloc[-1] for name in NAMES})
    assert ((naive - truth).abs() > 0.15).all()
    assert truth["extracurricular"] == 0
    assert naive["extracurricular"] > 0.5
    assert naive.abs().idxmax() != truth.abs().idxmax()


def test_every_kind_of_unit_is_found_in_both_arms(simulation):
    propensities = simulation.states.groupby(TRAITS)[NAMES].mean().to_numpy()
    assert ((propensities > 0.09) & (propensities < 0.91)).all()


def test_labels_agree_with_the_keywords_and_the_states(simulation):
    labels = simulation.labels[NAMES].to_numpy()
    mentioned = labels != "absent"
    assert (find_keywords(stem_texts(simulation.reviews["text"]), ASPECTS) == mentioned).all()
    states = simulation.reviews.merge(simulation.states, on=unit_key(simulation))[NAMES].to_numpy()
    assert ((labels != "negative") == states)[mentioned].all()


def test_keyword_free_text_reveals_the_traits_and_nothing_more(by_review):
    clauses = split_reviews(by_review.reviews["text"].head(8000))
    rest = clauses[~find_keywords(stem_texts(clauses["text"]), ASPECTS).any(axis=1)]
    words = TfidfVectorizer(ngram_range=(1, 2)).fit_transform(rest.groupby("review")["text"].agg(" ".join))
    states = by_review.states.head(8000)

    def accuracy(column):
        model = LogisticRegression(C=3).fit(words[:6000], states[column][:6000])
        return model.score(words[6000:], states[column][6000:])

    assert min(accuracy(trait) for trait in TRAITS) > 0.98
    best_guess = states.groupby(TRAITS)["curriculum"].transform("mean") > 0.5
    assert accuracy("curriculum") < (best_guess == states["curriculum"])[6000:].mean() + 0.01


def test_a_school_is_described_by_short_reviews_that_share_out_the_aspects(by_school):
    reviews = by_school.reviews
    assert set(reviews.groupby("entity").size()) == set(range(7, 15))
    assert {len(split_sentences(text)) for text in reviews["text"]} == {2, 3, 4}
    counts = (by_school.labels[NAMES] != "absent").groupby(reviews["entity"]).sum()
    assert counts.max().eq(2).all()
    assert counts.drop(columns="bullying").gt(0).mean().tolist() == pytest.approx([0.8] * 4, abs=0.03)
    bullied = by_school.states.set_index("entity")["bullying"]
    assert counts["bullying"].gt(0).to_dict() == bullied.to_dict()
    assert bullied.mean() == pytest.approx(0.3, abs=0.04)


def test_length_and_silence_say_nothing_of_bullying_or_the_rating(by_review):
    clauses = split_reviews(by_review.reviews["text"]).groupby("review").size()
    for sign in (clauses, by_review.labels["curriculum"] == "absent"):
        assert abs(sign.corr(by_review.reviews["rating"])) < 0.02
        assert abs(sign.corr(by_review.states["bullying"])) < 0.02


@pytest.mark.parametrize("schools", [1, 5, 25])
def test_few_schools_of_many_reviews_keep_the_truth(schools):
    simulation = simulate_schools(schools, level="review", reviews_per_school=10_000 // schools)
    assert simulation.reviews["entity"].nunique() == schools
    assert oracle(simulation, "administration") == pytest.approx(simulation.truth["administration"], abs=0.05)


def test_effects_can_be_set_by_name():
    simulation = simulate_schools(3000, effects={"bullying": 0, "curriculum": -0.5})
    assert (simulation.truth["bullying"], simulation.truth["curriculum"]) == (0, -0.5)
    assert oracle(simulation, "curriculum") == pytest.approx(-0.5, abs=0.05)


def test_truth_shrinks_with_an_effect_that_runs_off_the_scale():
    simulation = simulate_schools(3000, effects={"administration": 5})
    assert set(simulation.reviews["rating"]) <= {1, 2, 3, 4, 5}
    assert oracle(simulation, "administration") == pytest.approx(simulation.truth["administration"], abs=0.05)
    assert simulation.truth["administration"] < 4


def test_a_seed_repeats_its_reviews_and_another_does_not():
    first, again, other = (simulate_schools(20, seed=seed).reviews for seed in (1, 1, 2))
    pd.testing.assert_frame_equal(first, again)
    assert not np.isin(first["review_id"], other["review_id"]).any()
    assert first["text"][0] != other["text"][0]


def test_dates_fill_the_window():
    dates = simulate_schools(50, start=date(2025, 2, 27), days=3).reviews["date"]
    assert set(dates.dt.date) == {date(2025, 2, 27), date(2025, 2, 28), date(2025, 3, 1)}


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"schools": 0}, "schools is 0"),
        ({"schools": 10**7}, "Ask for fewer"),
        ({"level": "reviews"}, "Did you mean 'review'"),
        ({"effects": {"buling": 1}}, "Did you mean 'bullying'"),
        ({"effects": {"bullying": float("nan")}}, "number of stars"),
        ({"reviews_per_school": (9, 3)}, "smaller first"),
        ({"days": 0}, "days is 0"),
    ],
)
def test_bad_settings_are_refused_with_a_remedy(settings, message):
    with pytest.raises(InputError, match=message):
        simulate_schools(**settings)
