import shutil

from causal_tasks.home.cache import Cache
from causal_tasks.stages import plan
from causal_tasks.stages.split import clauses


def test_only_the_vectors_of_this_encoder_and_precision_count_as_cached(
    job_of, by_review, tiny_encoder, tmp_path, monkeypatch
):
    def job(encoder=tiny_encoder):
        return job_of(by_review.reviews[:100], model="frozen", encoder=encoder, sentiment="lexicon")

    monkeypatch.setattr(plan, "SHARD_CLAUSES", clauses(job()).sentences - 1)
    assert plan.plan(job()).shards == ["1/2", "2/2"]
    space = job().artifact("encode").summary["space"]
    assert plan.plan(job()).shards == ["1/1"]

    other = shutil.copytree(tiny_encoder, tmp_path / "other")
    (other / "notes.txt").write_text("another model")
    assert plan.plan(job(str(other))).shards == ["1/2", "2/2"]

    store = job().store
    store.local(Cache(store, space).folder).rename(store.local(Cache(store, f"{space}-half").folder))
    assert plan.plan(job()).shards == ["1/2", "2/2"]
