import shutil

import pandas as pd
import pytest

from causal_tasks.home.artifacts import Output
from causal_tasks.runners.single import run_on
from causal_tasks.stages.encode import load_vectors
from causal_tasks.stages.estimate import headline
from causal_tasks.stages.job import Request


def encoded_counts(job):
    return run_on(job, "encode", Request())


@pytest.fixture
def frozen(job_of, tiny_encoder):
    settings = {"model": "frozen", "encoder": tiny_encoder, "sentiment": "lexicon", "aspects": "schools"}
    return lambda frame, **changes: job_of(frame, **settings | changes)


def test_a_night_encodes_only_what_is_new(frozen, by_review):
    old = by_review.reviews
    new = old[:25].assign(review_id=lambda frame: frame["review_id"] + "x")
    new["text"] = [f"We came on day {day} of term" for day in range(25)]
    first = encoded_counts(frozen(old))
    assert first["encoded"] == first["sentences"] > 1000
    assert encoded_counts(frozen(old))["encoded"] == 0
    assert encoded_counts(frozen(old, name="other", aspects="teachers", design="entity"))["encoded"] == 0
    assert encoded_counts(frozen(pd.concat([old, new])))["encoded"] == 25


def test_numbers_depend_on_neither_row_order_nor_earlier_nights(frozen, by_review):
    reviews = by_review.reviews
    encoded_counts(frozen(reviews[:700], home="grown"))
    grown = headline(frozen(reviews, home="grown"), "administration").to_dict()
    at_once = headline(frozen(reviews.sample(frac=1, random_state=0)), "administration").to_dict()
    assert at_once["estimate"] == pytest.approx(grown["estimate"], abs=1e-6)


def test_a_deleted_cache_is_filled_again(frozen, by_review):
    job = frozen(by_review.reviews)
    load_vectors(job)
    shutil.rmtree(job.store.path("cache"))
    assert headline(job, "administration").to_dict()["status"] == "ok"


def test_a_stage_that_dies_leaves_nothing_that_passes_for_finished(job_of, by_review):
    job = job_of(by_review.reviews)
    with pytest.raises(TypeError):
        job.stored("stage", [], lambda: Output({"try": 1}, {"written": b"1", "unwritable": object()}))
    assert job.stored("stage", [], lambda: Output({"try": 2})).summary == {"try": 2}
    assert job_of(by_review.reviews).stored("stage", [], lambda: Output({"try": 3})).summary == {"try": 2}


def test_the_pack_is_chosen_once(job_of, by_review):
    assert job_of(by_review.reviews).pack == "schools"
    meals = by_review.reviews.assign(
        text="The waiter brought steak, salad, pasta and wine to our noisy patio"
    )
    assert job_of(meals).pack == "schools"
    assert job_of(meals, name="other").pack == "restaurants"
