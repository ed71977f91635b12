"""What large studies rely on, at a small size."""

import numpy as np
import pandas as pd
import pytest

from causal_tasks import estimate_effect
from causal_tasks.cohorts import blocks
from causal_tasks.cohorts.cohort import Cohort
from causal_tasks.cohorts.samples import bags_of
from causal_tasks.home import cache
from causal_tasks.home.thinning import thin
from causal_tasks.runners import threads
from causal_tasks.stages.cohort import load_cohort
from causal_tasks.stages.estimate import headline
from causal_tasks.stages.graph import leading_to
from causal_tasks.stages.split import load_corpus
from causal_tasks.store import open_store
from causal_tasks.text import corpus
from causal_tasks.tracking.models import HELD_OUT


@pytest.fixture
def settings(tiny_encoder):
    return {"model": "frozen", "encoder": tiny_encoder, "sentiment": "lexicon", "aspects": "schools"}


def test_a_night_cuts_only_the_reviews_that_are_new(job_of, by_review, monkeypatch):
    reviews, cut, split_reviews = by_review.reviews, [], corpus.split_reviews
    load_corpus(job_of(reviews[:-20]))
    monkeypatch.setattr(corpus, "split_reviews", lambda texts: cut.extend(texts) or split_reviews(texts))
    grown = load_corpus(job_of(reviews))
    assert cut
    assert set(cut) <= set(reviews["text"][-20:])
    pd.testing.assert_frame_equal(grown.clauses, load_corpus(job_of(reviews, home="afresh")).clauses)


@pytest.mark.parametrize("model", ["frozen", "words"])
def test_a_cohort_in_blocks_gives_the_effect_of_the_whole(job_of, by_review, settings, monkeypatch, model):
    settings, name = settings | {"model": model}, "administration"
    whole = headline(job_of(by_review.reviews, **settings), name)
    job = job_of(by_review.reviews, home="blocks", **settings)
    monkeypatch.setattr(blocks, "BLOCK_CLAUSES", len(load_cohort(job, name).members) // 2 + 1)
    assert len(blocks.blocks_of(load_cohort(job, name), model)) == 2
    assert headline(job, name).estimate == pytest.approx(whole.estimate, abs=1.5 * whole.std_error)

    units, predictions = (
        job.artifact("cohort", name).table("units.parquet"),
        job.artifact("train", name).table("predictions.parquet"),
    )
    for _, own in predictions.groupby("fit"):
        assert (
            own[["cluster", "outcome"]].to_numpy().tolist()
            == units[["cluster", "outcome"]].to_numpy().tolist()
        )
    assert job.artifact("train", name).table(HELD_OUT)["squared_error"].mean() < units["outcome"].var()
    assert job.artifact("explain", name).summary["explanation"]["terms"]["Q0+"]


@pytest.mark.parametrize("treated", [12, 60, 500])
def test_every_fold_of_every_block_can_learn_from_a_rare_arm(monkeypatch, treated):
    monkeypatch.setattr(blocks, "BLOCK_CLAUSES", 300)
    cluster, random = np.arange(3_000) // 3, np.random.default_rng(treated)
    units = pd.DataFrame({"cluster": cluster, "fold": random.integers(5, size=1_000)[cluster]})
    units["treatment"] = np.isin(units.index, 3 * random.choice(1_000, treated, replace=False))
    masks = blocks.blocks_of(Cohort(units, units, units, pd.DataFrame({"position": units.index})), "frozen")
    assert (np.sum(masks, axis=0) == 1).all()
    assert len(masks) == {12: 1, 60: 3, 500: 10}[treated]
    for mask in masks:
        assert set(cluster[mask]).isdisjoint(cluster[~mask])
        assert units[mask].groupby("treatment")["fold"].nunique().min() >= 2


def test_aspects_side_by_side_give_the_numbers_of_one_at_a_time(job_of, by_review, settings, monkeypatch):
    found = []
    for cores in (1, 3):
        monkeypatch.setattr(threads, "cpu_count", lambda cores=cores: cores)
        job = job_of(by_review.reviews[:600], home=str(cores), **settings)
        threads.bring_up(job, leading_to("report"))
        found.append(job.artifact("report").summary["effects"])
    assert found[0] == found[1]
    assert any(each.get("estimate") for each in found[0])


@pytest.fixture
def shards(tmp_path, monkeypatch):
    """A cache of three shards, and its values by key."""
    monkeypatch.setattr(cache, "SHARD_ROWS", 1_500)
    values = np.random.default_rng(0).normal(size=(4_000, 8)).astype(np.float16)
    texts = pd.DataFrame({"key": np.arange(4_000, dtype=np.uint64), "text": map(str, range(4_000))})
    own = cache.Cache(open_store(tmp_path), "vectors")
    own.fill(texts, lambda: lambda texts, _: values[list(map(int, texts))], "Encoding")
    return own, values


def test_a_view_of_the_cache_acts_as_the_array_would(shards):
    own, values = shards
    keys = np.random.default_rng(1).permutation(4_000)[:3_000]
    view, weights = own.read(keys.astype(np.uint64)), np.linspace(-1, 1, 16, dtype="f4").reshape(8, 2)
    assert (view[np.array([5, 2_999, 5])] == values[keys[[5, 2_999, 5]]]).all()
    assert view[np.empty(0, int)].shape == (0, 8)
    assert (view @ weights == (values[keys] @ weights.astype(float)).astype("f4")).all()


def test_a_view_follows_rows_that_a_prune_moves(shards):
    own, values = shards
    keys = np.arange(0, 4_000, 10, dtype=np.uint64)
    view = own.read(keys)
    own.store.delete([key for key in own.store.keys("cache") if key.endswith(".wanted.npy")])
    own.fill(pd.DataFrame({"key": keys}), None, "Asking")
    assert thin(own.store, set(), recent=0, before=np.inf, dry_run=False)[0] == 3_600
    assert (view[:] == values[keys]).all()


def test_blocks_adjust_for_a_level_that_each_holds_too_little_of(monkeypatch, tmp_path):
    random = np.random.default_rng(0)
    city = np.arange(3_000) % 150
    shift = random.choice([-1.5, 1.5], 150)[city]
    frame = pd.DataFrame({"city": city.astype(str) + "th", "text": "Nothing to add"})
    frame["t"] = random.random(3_000) < np.where(shift > 0, 0.7, 0.3)
    frame["y"] = 0.5 * frame["t"] + shift + random.normal(0, 0.5, 3_000)
    monkeypatch.setattr(blocks, "BLOCK_CLAUSES", 300)
    effect = estimate_effect(frame, "t", "y", text="text", covariates="city", model="words", home=tmp_path)
    assert effect.naive > 1.5
    assert effect.estimate == pytest.approx(0.5, abs=0.1)


def test_a_unit_with_more_clauses_than_half_precision_counts_keeps_its_mean():
    members = pd.DataFrame({"position": np.repeat([0, 1], [70_000, 1]), "row": 0, "review": 0, "sentence": 0})
    bags = bags_of(members, 2, pd.DataFrame({"text": ["fine"]}), np.zeros(1), np.full((1, 4), 0.5, "f2"))
    assert bags.mean_vectors == pytest.approx(0.5, abs=0.002)
