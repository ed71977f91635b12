import numpy as np
import pandas as pd
import pytest

from causal_tasks.models.terms import divergence
from causal_tasks.results.effect import Term

TELLING = "zebras roam"


@pytest.fixture(scope="module")
def reviews():
    """A clause of words that the tiny encoder must spell out marks low ratings and complaints."""
    random = np.random.default_rng(0)
    hidden = random.random(1200) < 0.5
    praised = random.random(1200) < np.where(hidden, 0.15, 0.85)
    words = ["roof", "library", "children", "year", "town", "lunch", "morning", "family"]
    filler = pd.Series([". ".join(" ".join(random.choice(words, 3)) for _ in range(2)) for _ in hidden])
    opinion = np.where(praised, ". The waiter was wonderful", ". The waiter was horrible")
    text = filler + np.where(hidden, f". {TELLING}", "") + opinion
    return pd.DataFrame({"text": text, "rating": 3 + praised - 2 * hidden + random.integers(2, size=1200)})


@pytest.mark.parametrize("model", ["frozen", "words"])
def test_the_confounding_words_lead_the_lists_as_whole_words(job_of, reviews, tiny_encoder, model):
    aspects = [{"name": "service", "keywords": ["waiter"]}]
    job = job_of(reviews, model=model, encoder=tiny_encoder, sentiment="lexicon", aspects=aspects)
    found = job.artifact("explain", "service").summary["explanation"]
    assert set(found["terms"]) == {"g+", "g-", "Q0+", "Q0-", "Q1+", "Q1-"}
    for name in ("g-", "Q0-", "Q1-"):
        assert found["terms"][name][0]["word"] in TELLING.split()
        assert sum(term["weight"] for term in found["terms"][name]) == pytest.approx(1)
    assert max(found["convergence_delta"].values()) < 0.25


def test_divergence_runs_from_equal_lists_to_disjoint_ones():
    first, second = [Term("a", 0.5), Term("b", 0.5)], [Term("c", 0.5), Term("b", 0.5)]
    assert [divergence(first, other) for other in (first, second, [Term("z", 1)])] == pytest.approx(
        [0, 0.5, 1]
    )
