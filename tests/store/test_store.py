"""What holds of a folder and of S3 alike."""

import os
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from causal_tasks.errors import Damaged, InputError
from causal_tasks.store import FolderStore, document, open_store


@pytest.fixture
def store(any_home):
    return open_store(any_home)


@pytest.mark.parametrize("key", ["a/b.bin", "a/é #1 + 100%?.bin"])
def test_what_is_written_is_read_listed_and_deleted(store, key):
    assert not store.exists(key)
    store.write(key, b"\x00one")
    store.write("ab/other", b"")
    assert store.read(key) == store.path(key).read_bytes() == b"\x00one"
    assert [(entry.key, entry.size) for entry in store.entries("a")] == [(key, 4)]
    assert not store.exists("a")
    store.delete([key, "never/there"])
    assert store.keys("") == ["ab/other"]
    with pytest.raises(FileNotFoundError):
        store.read(key)


def test_a_local_copy_is_never_stale(store):
    for content in (b"one", b"two"):
        store.write("published.json", content)
        assert store.path("published.json").read_bytes() == content
    store.delete(["published.json"])
    assert store.create("published.json", b"new")
    (entry,) = store.entries("")
    assert store.path(entry.key, entry.version).read_bytes() == b"new"


def test_of_writers_at_once_exactly_one_creates(store):
    with ThreadPoolExecutor(8) as pool:
        won = list(pool.map(lambda number: store.create("key", b"%d" % number), range(8)))
    assert sum(won) == 1
    assert store.read("key") == b"%d" % won.index(True)
    assert not store.create("key", store.read("key"))


def test_a_conditional_write_never_replaces_what_it_has_not_seen(store):
    def raise_to(number):
        store.write_if("most", b"%d" % number, lambda: int(store.read("most")) < number)

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(raise_to, [3, 9, 1, 8, 2, 7, 4, 5]))
    assert store.read("most") == b"9"


def test_a_later_format_is_refused(store):
    store.write("new.json", document({"format": 99}))
    with pytest.raises(InputError, match="Upgrade"):
        store.read_json("new.json")


@pytest.mark.parametrize(
    "spoil",
    [
        lambda content: b"",
        lambda content: content[: len(content) // 2],
        lambda content: content[:20].ljust(len(content), b"\0"),
        lambda content: b"\xff" + content,
        lambda content: content.replace(b"1.27", b"1.67"),
        lambda content: content.replace(b"checksum", b"checksun"),
        lambda content: b"{}",
        lambda content: b"[]",
    ],
)
def test_a_damaged_document_is_named_with_the_remedy_for_its_kind(store, spoil):
    store.write(key := "studies/inn/pins/pack.json", spoil(document({"estimate": 1.27})))
    with pytest.raises(Damaged, match="or delete it") as caught:
        store.read_json(key)
    assert store.url(key) in str(caught.value)


def test_documents_of_both_formats_give_back_their_fields(store):
    store.write("old.json", b'{"format": 1, "a": {"1": [0.1, "\\u00e9"]}}')
    store.write("new.json", document({"a": {1: (0.1, "é")}}))
    assert store.read_json("old.json") == store.read_json("new.json") == {"a": {"1": [0.1, "é"]}}


def test_the_author_key_is_its_owners_alone_on_disk(store):
    store.create("studies/inn/author-key.json", b"{}")
    assert store.path("studies/inn/author-key.json").stat().st_mode & 0o077 == 0


def test_only_old_drafts_are_swept(store):
    work = store.local("work" if isinstance(store, FolderStore) else "copies/work")
    work.mkdir(parents=True)
    old, new, theirs = (work / f".draft-{name}" for name in ("0" * 16, "1" * 16, "of my novel"))
    old.touch(), new.touch(), theirs.touch()
    os.utime(old, (0, 0)), os.utime(theirs, (0, 0))
    assert store.keys("work") == []
    store.sweep(time.time() - 3600, ["work"], "")
    assert (old.exists(), new.exists(), theirs.exists()) == (False, True, True)
