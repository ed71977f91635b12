import errno
import os
import threading
import time
from itertools import product

import numpy as np
import pytest

from benchmarks.retention import encode, job_on, log, work
from causal_tasks.errors import InputError
from causal_tasks.home.artifacts import Output
from causal_tasks.home.cache import Cache
from causal_tasks.home.leases import claim, pruning
from causal_tasks.home.manifests import list_snapshots
from causal_tasks.home.paths import Paths
from causal_tasks.snapshots.gate import validate
from causal_tasks.snapshots.reviews import load_reviews
from causal_tasks.stages.job import Job
from causal_tasks.store import document, open_store
from causal_tasks.study import build_study
from causal_tasks.tracking import sqlite_uri
from causal_tasks.upkeep import prune as retention
from causal_tasks.upkeep.prune import DAY, prune

STUDY, PATHS = build_study({"name": "inn"}), Paths("inn")


@pytest.fixture
def store(any_home):
    return open_store(any_home)


def nights(store, count, study=STUDY):
    return [job_on(store, study, night, time.time() - 90 * DAY) for night in range(1, count + 1)]


def prune_later(store, **options):
    return prune(STUDY, store, **{"keep_last": 1, "now": time.time() + 40 * DAY} | options)


def model(job, name, first=lambda: None):
    return job.stored("train", [name], lambda: (first(), Output({}, {"weights": b"1"}))[1])


def stands(artifact):
    return bool(artifact.store.keys(artifact.folder))


def test_what_a_kept_snapshot_reuses_stays_and_the_rest_goes(store):
    old, new = nights(store, 2)
    shared = model(old, "shared", lambda: model(old, "its fold"))
    fold, own = model(old, "its fold"), model(old, "own")
    assert not model(new, "shared").fresh
    before = store.keys("")
    assert prune_later(store, dry_run=True).artifacts == 1
    assert store.keys("") == before
    assert prune_later(store).kept == {"000002": "latest"}
    assert [stands(each) for each in (shared, fold, own)] == [True, True, False]
    assert [len(load_reviews(store, STUDY, each)) for each in list_snapshots(store, STUDY)] == [2, 2]
    assert model(Job(STUDY, store, old.snapshot), "own").fresh


def test_recent_and_published_snapshots_are_kept(store):
    published, expired = (model(job, job.snapshot.id) for job in nights(store, 2))
    store.write(PATHS.published, document({"snapshot": "000001", "folder": published.folder}))
    for night in (3, 4):
        job_on(store, STUDY, night, time.time() + 20 * DAY)
    assert prune_later(store).kept == {"000001": "published", "000003": "recent", "000004": "latest"}
    assert (stands(published), stands(expired)) == (True, False)


def test_old_records_go_but_for_what_later_nights_read(store, monkeypatch):
    monkeypatch.setattr(retention, "MOST_SNAPSHOTS", 2)
    last = model(nights(store, 5)[-1], "model")
    store.write(PATHS.published, document({"snapshot": "000005", "folder": last.folder}))
    staying = {
        "studies/inn/gates/{}.status.json": [1, 2, 3, 4, 5],
        "studies/inn/gates/{}.accepted.json": [1, 2, 3, 4, 5],
        "studies/inn/gates/{}-rules.html": [5],
        "studies/inn/reads/{}.json": [5],
        "studies/inn/history/settings/{}.parquet": [3, 4, 5],
        "studies/inn/alerts/settings/{}.json": [2, 5],
        "announced/inn/{}/asset.json": [2, 5],
        "announced/other/{}/asset.json": [1, 2, 3, 4, 5],
    }
    for key, night in product(staying, range(1, 6)):
        store.write(key.format(f"{night:06}"), document({}))
    store.write(given_up := "studies/inn/alerts/earlier/000002.json", document({}))
    prune_later(store)
    assert store.exists(given_up)
    for key, expected in staying.items():
        assert [night for night in range(1, 6) if store.exists(key.format(f"{night:06}"))] == expected, key


def test_a_snapshot_whose_data_docs_were_pruned_keeps_its_verdict_and_gets_new_ones(store):
    old, _ = nights(store, 2)
    before = validate(STUDY, store, old.snapshot)
    prune_later(store)
    assert store.keys("studies/inn/gates") == ["studies/inn/gates/000001.status.json"]
    assert validate(STUDY, store, old.snapshot) == before


def test_a_running_job_is_spared_until_its_lease_expires(store):
    old, _ = nights(store, 2)
    done, unfinished = model(old, "done"), f"{PATHS.artifact('train', '0' * 20)}/attempt/weights"
    store.write(unfinished, b"1")
    assert prune(STUDY, store, keep_last=1).kept["000001"] == "in use"
    assert (stands(done), store.exists(unfinished)) == (True, True)
    prune_later(store)
    assert (stands(done), store.exists(unfinished)) == (False, False)


def test_vectors_stay_while_any_study_or_recent_request_wants_them(store):
    old, new = nights(store, 2)
    (other,) = nights(store, 1, build_study({"name": "other"}))
    for job, keys in ((old, np.arange(100)), (new, np.arange(10)), (other, np.arange(10, 15))):
        job.stored("encode", [job.snapshot.id], lambda keys=keys: Output({"new": encode(store, keys)}))
    encode(store, np.arange(200, 207))
    assert prune_later(store, keep_days=60).cached_rows == 0
    assert prune_later(store).cached_rows == 85 + 7
    assert Cache(store, "vectors").read(np.arange(15, dtype=np.uint64))[:][:, 0].tolist() == list(range(15))
    assert encode(store, np.arange(100)) == 85


def test_a_claim_waits_for_a_prune_and_a_second_prune_is_refused(store):
    waiting = threading.Thread(target=claim, args=(store, "claim"))
    with pruning(store):
        waiting.start()
        with pytest.raises(InputError, match="Another prune"), pruning(store):
            pass
        while not store.exists("claim"):
            time.sleep(0.01)
        store.delete(["claim"])
    waiting.join()
    assert store.exists("claim")


def test_a_killed_prune_holds_nobody_up(tmp_path):
    store = open_store(tmp_path)
    store.write("leases/prune/killed.json", b"{}")
    os.utime(store.path("leases/prune/killed.json"), (0, 0))
    assert model(nights(store, 1)[0], "model").fresh
    prune_later(store)
    assert store.keys("leases") == []


def test_a_home_that_is_a_users_folder_loses_only_what_whystars_made(tmp_path):
    store = open_store(tmp_path)
    old, _ = nights(store, 2)
    gone = model(old, "old")
    prune_later(store)
    folders = ["photos", "servers/logs", "mlflow/artifacts/1", "orders/202401", "cache/v1/thumbs"]
    folders += ["studies/ideas", "studies/inn/notes"]
    files = ["cache/v1/icons/a.npy", "cache/v1/b.png", "orders/.draft-reply", "studies/inn/gates/to-do.txt"]
    for name in folders:
        (tmp_path / name).mkdir(parents=True)
    for name in files:
        store.write(name, b"mine")
    prune_later(store)
    assert [name for name in folders + files if not (tmp_path / name).exists()] == []
    assert not (tmp_path / gone.folder).exists()


def test_a_disk_that_takes_no_file_is_pruned_all_the_same(tmp_path, monkeypatch):
    store = open_store(tmp_path)
    old, new = nights(store, 2)
    gone = model(old, "old")
    for job, keys in ((old, np.arange(100)), (old, np.arange(100, 150)), (new, np.arange(10))):
        job.stored("encode", [len(keys)], lambda keys=keys: Output({"new": encode(store, keys)}))

    def full(*arguments, **options):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with monkeypatch.context() as patch:
        patch.setattr("pathlib.Path.touch", full)
        with pytest.raises(InputError, match="whystars prune"):
            model(new, "new")
        assert prune_later(store).cached_rows == 50
    assert not stands(gone)
    assert prune_later(store).cached_rows == 90
    assert encode(store, np.arange(10)) == 0


def test_damage_stops_no_prune_and_is_never_copied_into_a_sound_shard(store):
    old, new = nights(store, 2)
    gone, kept = model(old, "old"), model(new, "new")
    for job, keys in ((old, np.arange(100)), (new, np.arange(50, 60))):
        job.stored("encode", [len(keys)], lambda keys=keys: Output({"new": encode(store, keys)}))
    (shard,) = Cache(store, "vectors").shards()
    content = store.read(f"{shard.name}.npy")
    store.write(f"{shard.name}.npy", content[:4096].ljust(len(content), b"\0"))
    for each in (gone, kept):
        store.write(f"{each.folder}/manifest.json", b"")
    prune_later(store)
    assert (stands(gone), stands(kept)) == (False, True)
    assert encode(store, np.arange(50, 60)) == 10


def test_only_this_homes_expired_runs_leave_mlflow(tmp_path, monkeypatch):
    from mlflow import MlflowClient

    store = open_store(tmp_path / "home")
    _, kept = (log(job, work(job, night)) for night, job in enumerate(nights(store, 2), 1))
    assert prune_later(store).runs == 1
    assert {key.split("/")[2] for key in store.keys("mlflow/artifacts")} == {kept}

    monkeypatch.setenv("MLFLOW_TRACKING_URI", sqlite_uri(store.local("mlflow/mlflow.db")))
    job, _ = nights(open_store(tmp_path / "home2"), 2)
    theirs = log(job, work(job, 1))
    assert prune_later(store).runs == 0
    assert prune_later(job.store).runs == 1
    assert [MlflowClient().get_run(run).info.lifecycle_stage for run in (kept, theirs)] == [
        "active",
        "deleted",
    ]


def test_the_command_says_what_it_would_delete(whystars, tmp_path):
    (tmp_path / "inn.yaml").write_text("name: inn\nsources: [{file: reviews.csv}]")
    (tmp_path / "reviews.csv").touch()
    assert "no snapshot" in whystars("prune", "inn.yaml").err
    store = open_store(tmp_path / ".whystars")
    model(nights(store, 4)[0], "model")
    for key in store.keys("studies"):
        os.utime(store.path(key), (0, 0))
    assert "Would delete" in whystars("prune", "inn.yaml", "--dry-run").out
    assert whystars("prune", "inn.yaml", "--json").json["artifacts"] == 1
