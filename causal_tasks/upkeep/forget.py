"""Deleting all that was computed from a study's reviews, once some of them are erased."""

import re
import time
from collections.abc import Iterable
from contextlib import suppress

import numpy as np
import pandas as pd

from causal_tasks.errors import Damaged
from causal_tasks.home import thinning
from causal_tasks.home.artifacts import Artifact
from causal_tasks.home.leases import pruning
from causal_tasks.home.lines import pin_former_lines
from causal_tasks.home.paths import CACHE, MANIFEST, ORDERS, Paths, order_key
from causal_tasks.store import Entry, Lost, Store, drop_fetched
from causal_tasks.study import Study
from causal_tasks.text.corpus import build_corpus, text_keys
from causal_tasks.upkeep.prune import artifact_files, gate_records, manifests_of, sweep


def forget_work(study: Study, store: Store, texts: pd.Series) -> None:
    """Delete every file and cached row that can hold the words or vectors of these reviews' texts.

    Figures stay: the history, the alerts, the audits and the gate's verdicts. A running job stops at the end
    of its stage if its snapshot's digest has changed, so the last call must follow the snapshots' rewriting.
    """
    texts, began, paths = texts.dropna().astype(str), time.time(), Paths(study.name)
    with pruning(store, wait=True):
        pin_former_lines(store, study)
        folders = artifact_files(store, paths.root)
        # The cache goes first, since the artifacts tell which of its rows to drop.
        keys = [build_corpus(texts).texts["key"], *_as_cut(store, folders, texts), _planted(store, folders)]
        thinning.drop(store, np.concatenate(keys))
        store.delete([paths.published, *store.keys(paths.unlogged)])
        store.delete([f"{folder}/{MANIFEST}" for folder in folders])
        files = [file for own in folders.values() for file in own] + gate_records(store, study)
        store.delete([file.key for file in files] + store.keys(paths.uses) + _orders(store, study))
        sweep(store, study, began)
    for source in study.sources:
        if (name := getattr(source, "file", "")).startswith("s3://"):
            drop_fetched(name)


def _as_cut(store: Store, folders: Iterable[str], texts: pd.Series) -> list[np.ndarray]:
    """The keys of the texts' clauses as each night cut them, which the first release kept under `clauses`."""
    found, erased = [], text_keys(texts)
    for folder in (each for each in folders if each.split("/")[2] in ("split", "clauses")):
        with suppress(Lost):
            stored = Artifact.open(store, folder)
            reviews = np.flatnonzero(
                np.isin(stored.table("reviews.parquet", ["text_key"])["text_key"], erased)
            )
            if reviews.size:
                clauses = stored.table("clauses.parquet", ["review", "row"])
                rows = clauses["row"][clauses["review"].isin(reviews)]
                found.append(stored.table("texts.parquet", ["key"])["key"].to_numpy()[rows])
    return found


def _planted(store: Store, folders: dict[str, list[Entry]]) -> np.ndarray:
    """The cache keys that only audits used. An audit splices clauses, so these may hold erased words."""
    by_audits, by_others = set[str](), set[str]()
    for folder, manifest in manifests_of(store, folders).items():
        (by_audits if folder.split("/")[2] == "audit" else by_others).update(manifest.get("needs", []))
    files = store.entries(CACHE) if by_audits else []
    planted, plain = (
        thinning.wanted_by(store, [file for file in files if file.key in needs])
        for needs in (by_audits, by_others)
    )
    return np.setdiff1d(planted, plain)


def _orders(store: Store, study: Study) -> list[str]:
    """The study's orders for pods with their replies, and any order that cannot be read."""
    doomed = []
    for key in store.keys(ORDERS):
        if found := re.fullmatch(rf"{ORDERS}/([0-9a-f]{{32}})\.(order|reply)\.json", key):
            with suppress(Damaged, FileNotFoundError):
                if store.read_json(order_key(found[1], "order"))["order"]["study"]["name"] != study.name:
                    continue
            doomed.append(key)
    return doomed
