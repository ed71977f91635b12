"""The key under which a study hashes reviewers, and its record of who and what has been erased."""

import secrets
from dataclasses import asdict

from pydantic import TypeAdapter

from causal_tasks.errors import Damaged
from causal_tasks.home.manifests import snapshot_ids
from causal_tasks.home.paths import Paths
from causal_tasks.ingest.erasures import Erasures
from causal_tasks.store import Store, document
from causal_tasks.study import Study


def author_key(store: Store, study: Study) -> bytes:
    """The study's random key, which is made when its sources are first read."""
    key = Paths(study.name).author_key
    # Snapshots are listed before the key is sought, since a run beside this one writes its key first.
    is_first = not snapshot_ids(store, study)
    if not store.exists(key):
        if not is_first:
            raise Damaged(store.complaint(key, missing=True))
        store.create(key, document({"key": secrets.token_hex(32)}))
    return bytes.fromhex(store.read_json(key)["key"])


def erasures(store: Store, study: Study) -> Erasures:
    remedy = (
        "Restore it from a backup. Or delete it, and erase those reviews again if a source still has them."
    )
    found = [
        TypeAdapter(Erasures).validate_python(store.read_json(key, remedy))
        for key in erasure_keys(store, study)
    ]
    return Erasures(*([one for each in found for one in getattr(each, part)] for part in vars(Erasures())))


def erasure_keys(store: Store, study: Study) -> list[str]:
    return store.keys(Paths(study.name).erased)


def record_erasure(store: Store, study: Study, erased: Erasures) -> None:
    """Each erasure has a file of its own, so that two at once cannot overwrite each other."""
    store.write(f"{Paths(study.name).erased}/{secrets.token_hex(8)}.json", document(asdict(erased)))
