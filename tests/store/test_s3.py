import shutil
from pathlib import Path

import numpy as np
import pytest

from benchmarks.retention import encode
from causal_tasks.errors import InputError
from causal_tasks.home.cache import Cache
from causal_tasks.store import fetch, matching, open_store


def test_globs_match_as_on_disk(bucket):
    store = open_store(bucket)
    for key in ("in/a.csv", "in/b.csv", "in/b.txt", "in/old/c.csv", "in/[d].tsv"):
        store.write(key, key.encode())
    assert matching(f"{bucket}/in/*.csv") == [f"{bucket}/in/a.csv", f"{bucket}/in/b.csv"]
    assert len(matching(f"{bucket}/in/**/*.csv")) == 3
    assert matching(f"{bucket}/in/[d].tsv") == [f"{bucket}/in/[d].tsv"]
    assert matching(f"{bucket}/in/a") == []
    copy = fetch(f"{bucket}/in/old/c.csv")
    assert (copy.name, copy.read_text()) == ("c.csv", "in/old/c.csv")
    with pytest.raises(InputError, match="There is no file"):
        fetch(f"{bucket}/in/e.csv")


def test_an_unchanged_file_is_downloaded_once(bucket, proxy):
    store, methods = open_store(bucket), []
    store.write("shard", b"values")
    proxy.fault = lambda method, path: methods.append(method)
    assert store.path("shard") == store.path("shard")
    assert methods.count("GET") == 1


def test_a_write_whose_response_was_lost_is_still_ours(bucket, proxy):
    store, faults = open_store(bucket), ["response"]
    proxy.fault = lambda method, path: faults.pop() if faults else None
    assert store.create("key", b"mine")
    faults.append("response")
    assert not store.create("key", b"mine")
    assert not faults


def test_a_download_cut_short_leaves_no_copy(bucket, proxy):
    store = open_store(bucket)
    store.write("shard", bytes(100_000))
    proxy.fault = lambda method, path: "body"
    with pytest.raises(ConnectionError):
        store.path("shard")
    proxy.fault = lambda method, path: None
    assert store.path("shard").read_bytes() == bytes(100_000)


@pytest.mark.parametrize("left", [b"", b"val", b"val\0\0\0"])
def test_a_damaged_copy_is_downloaded_again(bucket, left):
    store = open_store(bucket)
    store.write("shard", b"values")
    store.path("shard").write_bytes(left)
    assert store.path("shard").read_bytes() == b"values"


def test_a_missing_bucket_is_named(bucket):
    with pytest.raises(InputError, match="'absent' does not exist") as caught:
        open_store("s3://absent/home")
    assert not isinstance(caught.value, ConnectionError)


def test_missing_credentials_name_the_variables(bucket, monkeypatch):
    monkeypatch.delenv("AWS_SECRET_ACCESS_KEY")
    with pytest.raises(InputError, match="Set AWS_ACCESS_KEY_ID"):
        open_store(bucket)


@pytest.mark.skipif(not shutil.which("weed"), reason="moto accepts any secret")
def test_a_wrong_secret_is_refused_and_not_shown(bucket, monkeypatch):
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "hunter2")
    with pytest.raises(InputError, match="Check the AWS credentials") as caught:
        open_store(bucket)
    assert "hunter2" not in str(caught.value)


@pytest.mark.parametrize("home", ["s3://me:hunter2@bucket/x", "s3://", "gs://me:hunter2@bucket"])
def test_a_bad_address_is_refused_and_not_shown(bucket, home):
    with pytest.raises(InputError, match="s3://BUCKET") as caught:
        open_store(home)
    assert "hunter2" not in str(caught.value)


def test_a_new_machine_downloads_only_the_vectors_it_reads(bucket, proxy, monkeypatch, tmp_path):
    store, requests = open_store(bucket), []
    for night in (1, 2, 3):
        assert encode(store, np.arange(10 * night)) == 10
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "new machine"))
    proxy.fault = lambda method, path: requests.append((method, Path(path).suffixes))
    assert Cache(store, "vectors").read(np.array([17, 12], np.uint64))[:][:, 0].tolist() == [17, 12]
    assert requests.count(("GET", [".npy"])) == 1
