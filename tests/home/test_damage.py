"""A finished home is damaged and run again. That gives the same result, or exits 2 and names the file."""

import io
import json
import re
import shutil
from contextlib import redirect_stdout
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from causal_tasks.cli import main
from causal_tasks.errors import Damaged
from causal_tasks.home import cache
from causal_tasks.home.reports import FILES, list_results, pointer_of, published
from causal_tasks.labels import pretrained
from causal_tasks.simulate.schools import simulate_schools
from causal_tasks.snapshots.choice import find_snapshot
from causal_tasks.stages.alerts import alerts
from causal_tasks.stages.job import Job
from causal_tasks.stages.plan import plan
from causal_tasks.stages.publish import publish
from causal_tasks.store import document, open_store
from causal_tasks.study import load_study
from causal_tasks.text.corpus import build_corpus

STUDY = """\
name: inn
sources: [{file: reviews.csv}]
model: words
aspects: [{name: bullying, contrast: mention, keywords: [bully, teasing, picked on, harassment]}]
"""
WAYS = {
    "emptied": lambda content: b"",
    "cut": lambda content: content[: len(content) // 2],
    "zeroed": lambda content: content[: min(4096, len(content) // 2)].ljust(len(content), b"\0"),
    "deleted": lambda content: None,
}
ARTIFACT = r"/\w+/[0-9a-f]{20}/"


def damage(store, pattern, way):
    keys = [key for key in store.keys("") if re.search(pattern, key)]
    assert keys, pattern
    for key in keys:
        left = WAYS[way](store.read(key))
        store.delete([key]) if left is None else store.write(key, left)
    return keys


def job_at(home, snapshot=None):
    study, store = load_study("inn.yaml"), open_store(home)
    return Job(study, store, find_snapshot(store, study, snapshot))


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    """A project after two nights, and the second one's result and files."""
    folder, reviews = (
        tmp_path_factory.mktemp("finished"),
        simulate_schools(60, seed=3, level="review").reviews,
    )
    (folder / "inn.yaml").write_text(STUDY)
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        for rows in (len(reviews) * 9 // 10, len(reviews)):
            reviews[:rows].to_csv("reviews.csv", index=False)
            with redirect_stdout(printed := io.StringIO()):
                assert main(["run", "inn.yaml", "--json"]) == 0
            alerts(job_at(".whystars"))
    result = json.loads(printed.getvalue())
    assert result["effects"][0]["status"] == "ok"
    assert result["trend"]
    return folder, result, [Path(result["report"]).with_name(name).read_bytes() for name in FILES]


@pytest.fixture
def store(finished, whystars, tmp_path):
    """A copy of that project's home, without MLflow's part, in the working directory."""
    shutil.copytree(finished[0], tmp_path, dirs_exist_ok=True, ignore=shutil.ignore_patterns("mlflow"))
    return open_store(".whystars")


@pytest.fixture
def agrees(finished, whystars):
    def run_again(store):
        found = whystars("run", "inn.yaml", "--json", "--home", store.url()).json
        assert (found["effects"], found["trend"]) == (finished[1]["effects"], finished[1]["trend"])
        folder = found["report"].removeprefix(store.url()).strip("/").rpartition("/")[0]
        assert [store.read(f"{folder}/{name}") for name in FILES] == finished[2]
        assert published(store, load_study("inn.yaml").name).report == found["report"]

    return run_again


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("part", [r"manifest\.json", "[0-9a-f]{8}/"])
def test_damaged_artifacts_are_made_again(store, agrees, part, way):
    damage(store, ARTIFACT + part, way)
    agrees(store)


def test_one_changed_bit_in_any_file_of_an_artifact_is_work_for_the_next_night(store):
    job = job_at(".whystars")
    used = [key.split("/", 4)[4] for key in store.keys(f"studies/inn/uses/{job.snapshot.id}")]
    files = [key for name in used for key in store.keys(f"studies/inn/{name}") if "manifest" not in key]
    assert plan(job).done
    assert len(files) > 15
    for key in files:
        manifest = f"{key.rsplit('/', 2)[0]}/manifest.json"
        whole = {each: store.read(each) for each in (key, manifest)}
        store.write(key, whole[key][:-9] + bytes([whole[key][-9] ^ 1]) + whole[key][-8:])
        # Planning cuts the clauses itself.
        assert plan(job_at(".whystars")).done == ("/split/" in key), key
        assert not store.exists(manifest) or store.read(manifest) != whole[manifest]
        for each, content in whole.items():
            store.write(each, content)


@pytest.mark.parametrize("way", WAYS)
def test_damaged_records_are_made_again(store, agrees, way):
    told = alerts(job_at(".whystars"))
    store.write(
        f"studies/inn/unlogged/1-{published(store, load_study('inn.yaml').name).key}.json", document({})
    )
    # Deleting an earlier night's record is how one gives it up.
    nights = "2" if way == "deleted" else "[12]"
    for pattern in ("published", "/uses/", "/unlogged/", "/alerts/.*2.json", f"/history/.*{nights}.parquet"):
        damage(store, pattern, way)
    assert not plan(job_at(".whystars")).done
    agrees(store)
    assert alerts(job_at(".whystars")) == told
    assert store.keys("studies/inn/unlogged") == []


def test_on_s3_damaged_objects_and_local_copies_are_made_again(store, agrees, bucket):
    remote = open_store(bucket)
    for key in store.keys("studies"):
        remote.write(key, store.read(key))
    damage(remote, "/(report|train)/.*/[0-9a-f]{8}/|published|/history/", "zeroed")
    agrees(remote)
    damage(open_store(remote.local("copies")), r"\.(parquet|html|safetensors)$", "zeroed")
    damage(remote, "/estimate/", "deleted")
    agrees(remote)


@pytest.mark.parametrize("way", ["emptied", "cut", "zeroed"])
def test_what_cannot_be_made_again_is_named_and_its_remedy_works(store, whystars, way):
    job = job_at(".whystars")
    store.write(job.paths.audit(job.line), document({}))
    damage(store, "/report/|/alerts/.*2.json", "deleted")
    patterns = ("/audits/", "/history/.*1.parquet", "/alerts/.*1.json")
    for key in [key for pattern in patterns for key in damage(store, pattern, way)]:
        done = whystars("alerts", "inn.yaml")
        assert (done.code, store.url(key) in done.err, "delete it" in done.err) == (2, True, True)
        store.delete([key])
    assert whystars("alerts", "inn.yaml").code == 0


def test_a_damaged_author_key_is_named_and_never_replaced(store, whystars):
    (key,) = damage(store, "author-key", "emptied")
    pd.read_csv("reviews.csv")[:-1].to_csv("reviews.csv", index=False)
    done = whystars("run", "inn.yaml")
    assert (done.code, f"{store.url(key)} is damaged. Restore it" in done.err) == (2, True)
    assert store.read(key) == b""


def test_a_missing_author_key_is_named_and_never_replaced(store, whystars):
    (key,) = damage(store, "author-key", "deleted")
    pd.read_csv("reviews.csv")[:-1].to_csv("reviews.csv", index=False)
    done = whystars("run", "inn.yaml")
    assert (done.code, f"{store.url(key)} is missing" in done.err, store.exists(key)) == (2, True, False)


def test_a_damaged_pin_is_named(job_of, by_review):
    job = job_of(by_review.reviews[:300])
    assert job.pack
    damage(job.store, "pins/pack", "cut")
    with pytest.raises(Damaged, match=r"pack\.json is damaged.*delete it"):
        assert Job(job.study, job.store, job.snapshot).pack


def test_another_nights_damage_in_the_queue_is_told_once_and_holds_up_nothing(store, whystars, agrees):
    store.write(key := f"studies/inn/unlogged/1-{'0' * 20}.json", b"")
    store.delete(["studies/inn/published.json"])
    done = whystars("run", "inn.yaml")
    assert (done.code, store.url(key) in done.err) == (2, True)
    assert published(store, load_study("inn.yaml").name).snapshot == "000002"
    agrees(store)


def test_a_damaged_pointer_lets_no_earlier_snapshot_be_published(store):
    damage(store, "published", "cut")
    publish(job := job_at(".whystars", "000001"))
    with pytest.raises(Damaged, match=r"published\.json is damaged. Run the study again"):
        pointer_of(store, job.study.name)


def test_a_damaged_old_result_hides_no_other(store):
    old, new = list_results(store, "inn")
    damage(store, f"{old.folder}/manifest", "cut")
    assert list_results(store, "inn") == [new]


@pytest.mark.parametrize("way", WAYS)
def test_a_damaged_report_of_the_release_is_never_returned(released_project, way):
    damage(store := open_store(), r"/report/.*report\.html", way)
    with pytest.raises(Damaged, match=r"report\.html is"):
        published(store, load_study("study.yaml").name)


@pytest.fixture
def read(any_home, by_review, tiny_encoder, job_of, monkeypatch):
    """A store, and a function that reads through its cache the tones and vectors of several shards."""
    monkeypatch.setattr(cache, "SHARD_ROWS", 100)
    monkeypatch.setattr(pretrained, "_WORTH_CACHING", 0)
    study = job_of(by_review.reviews[:2], model="frozen", encoder=tiny_encoder, sentiment="lexicon").study
    texts, store = build_corpus(by_review.reviews["text"][:150]).texts[:400], open_store(any_home)

    def both():
        tone, vectors = pretrained.read_texts(store, study, texts)
        return np.column_stack([tone, vectors[:]])

    return store, both


@pytest.mark.parametrize("part", [r"[0-9a-f]{32}\.npy", r"keys\.npy", r"wanted\.npy"])
def test_damaged_vectors_and_tones_are_computed_again(read, part):
    store, both = read
    expected, whole = both(), {key: store.read(key) for key in store.keys("cache")}
    for way in WAYS:
        assert len(damage(store, f"^cache.*{part}", way)) >= 2
        assert both() == pytest.approx(expected, abs=1e-3)
        assert sorted(whole) == store.keys("cache")


@pytest.mark.parametrize("any_home", ["folder"], indirect=True)
def test_shards_without_checksums_are_read_as_they_are_unless_they_are_damaged(read):
    store, both = read
    expected = both()
    for way in (None, *WAYS):
        for key in store.keys("cache"):
            np.save(content := io.BytesIO(), np.load(store.path(key)))
            store.write(key, content.getvalue())
        before = [each for each in store.entries("cache") if re.search(r"vectors.*/[0-9a-f]+\.npy", each.key)]
        if way:
            damage(store, r"^cache.*[0-9a-f]{32}\.npy", way)
        assert both() == pytest.approx(expected, abs=1e-3)
        assert way or set(before) <= set(store.entries("cache"))
