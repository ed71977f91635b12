import threading

import numpy as np
import pandas as pd
import pytest

from benchmarks.retention import encode
from causal_tasks.errors import InputError
from causal_tasks.home.artifacts import Output
from causal_tasks.home.cache import caches
from causal_tasks.home.leases import pruning
from causal_tasks.home.manifests import read_manifest
from causal_tasks.home.paths import Paths
from causal_tasks.home.reports import published
from causal_tasks.runners.local import run
from causal_tasks.runners.orders import Order, placed
from causal_tasks.snapshots.ingest import ingest
from causal_tasks.stages.encode import load_vectors
from causal_tasks.stages.job import Job
from causal_tasks.stages.split import clauses, load_corpus
from causal_tasks.store import document, fetch, open_store
from causal_tasks.study import build_study, load_study
from causal_tasks.text.corpus import build_corpus
from causal_tasks.upkeep.forget import forget_work

ERASED = pd.Series(["Zebedee hid my trombone. The janitor found it in the moat."])


def cached_keys(store):
    return [key for cache in caches(store) for shard in cache.shards() for key in shard.keys]


@pytest.fixture
def job_in(any_home, by_review, tiny_encoder):
    reviews = by_review.reviews[:80].copy()
    reviews.loc[0, "text"] = ERASED[0]

    def make(name):
        study, store = build_study({"name": name, "encoder": tiny_encoder}), open_store(any_home)
        return Job(study, store, ingest(study, store, reviews).snapshot)

    return make


def test_only_the_erased_clauses_leave_the_cache_and_another_study_carries_on(job_in):
    own, other = job_in("own"), job_in("other")
    own.artifact("encode")
    store, vectors, before = own.store, load_vectors(other)[:], set(cached_keys(own.store))
    erased_row = vectors[load_corpus(other).texts["text"].str.contains("Zebedee")].tobytes()
    theirs = store.keys("studies/other")
    for _ in range(2):
        forget_work(own.study, store, ERASED)
    assert before - set(cached_keys(store)) == set(build_corpus(ERASED).texts["key"]) != set()
    assert store.keys("studies/other") == theirs
    assert len(list(store.local().rglob("texts.parquet"))) == 1
    assert not [path for path in store.local().rglob("*.npy") if erased_row in path.read_bytes()]
    assert load_vectors(job_in("other"))[:] == pytest.approx(vectors, abs=1e-3)


def test_clauses_that_other_rules_or_an_audit_cut_leave_the_cache_too(job_in, monkeypatch):
    job = job_in("own")
    job.artifact("encode")
    count = clauses(job).sentences
    job.stored("audit", [], lambda: Output({"new": encode(job.store, np.arange(5))}))
    erased = len(build_corpus(ERASED).texts)
    monkeypatch.setattr("causal_tasks.upkeep.forget.build_corpus", lambda texts: build_corpus(texts[:0]))
    forget_work(job.study, job.store, ERASED)
    assert len(cached_keys(job.store)) == count - erased


def test_only_reviews_and_figures_stay_and_the_next_run_publishes(released_project):
    store, study = open_store(), load_study("study.yaml")
    store.write("studies/schools/unlogged/1-0.json", b"{}")
    store.write(f"studies/schools/train/{'0' * 20}/00000000/unfinished", b"words")
    (draft := store.path(f"studies/schools/.draft-{'0' * 16}")).write_text("words")
    store.write("orders/invoices.json", b"mine")
    own, other = (
        Order(stage="label", study=each, snapshot="000002")
        for each in (study, build_study({"name": "other"}))
    )
    with placed(own, store, "task"), placed(other, store, "task") as id:
        forget_work(study, store, ERASED)
        assert set(store.keys("orders")) == {f"orders/{id}.order.json", "orders/invoices.json"}
    left = {key.split("/")[2] for key in store.keys("studies")}
    assert left == {
        "author-key.json",
        "gates",
        "history",
        "pins",
        "quarantine",
        "reads",
        "reviews",
        "snapshots",
    }
    assert all(key.endswith(".status.json") for key in store.keys("studies/schools/gates"))
    assert not draft.exists()
    result = run(study, store)
    assert result.report == published(store, study.name).report
    assert "000001" in [point.snapshot for point in result.trend["bullying"]]


def test_the_local_copies_of_a_source_on_s3_go(bucket, tmp_path):
    open_store(bucket).write("reviews.csv", b"rating,text\n")
    copy = fetch(f"{bucket}/reviews.csv")
    forget_work(
        build_study({"name": "inn", "sources": [{"file": f"{bucket}/*.csv"}]}),
        open_store(tmp_path / "home"),
        ERASED,
    )
    assert not copy.exists()


def test_it_waits_for_a_prune(job_of, by_review):
    job = job_of(by_review.reviews[:2])
    made = job.stored("stage", [], lambda: Output({}))
    erasing = threading.Thread(target=forget_work, args=(job.study, job.store, ERASED))
    with pruning(job.store):
        erasing.start()
        erasing.join(0.3)
        assert job.store.keys(made.folder)
    erasing.join()
    assert not job.store.keys(made.folder)


def test_a_job_whose_snapshot_is_rewritten_meanwhile_leaves_nothing(job_of, by_review):
    job = job_of(by_review.reviews[:2])

    def overtaken():
        manifest = read_manifest(job.store, job.study, job.snapshot.id) | {"digest": "other"}
        job.store.write(Paths(job.study.name).manifest(job.snapshot.id), document(manifest))
        forget_work(job.study, job.store, ERASED)
        return Output({}, {"words": b"erased"})

    with pytest.raises(InputError, match="erased from snapshot"):
        job.stored("stage", [], overtaken)
    assert job.store.keys("studies/test/stage") == []
