"""The retention rule: delete the work that no kept snapshot needs. Reviews are never touched."""

import re
import time
from collections import defaultdict
from contextlib import nullcontext
from dataclasses import dataclass
from itertools import groupby
from pathlib import PurePosixPath
from typing import Any

from causal_tasks.errors import Damaged
from causal_tasks.home.history import MOST_SNAPSHOTS
from causal_tasks.home.leases import JOB_SECONDS, pruning
from causal_tasks.home.manifests import list_snapshots
from causal_tasks.home.paths import ARTIFACT, CACHE, MANIFEST, MLFLOW, ORDERS, PASSING, STUDIES, Paths
from causal_tasks.home.reports import pointer_of, queued
from causal_tasks.home.thinning import thin
from causal_tasks.snapshots.choice import find_snapshot
from causal_tasks.store import Entry, Store
from causal_tasks.study import Study
from causal_tasks.tracking import delete_runs

DAY = 24 * 3600
# A snapshot's id starts the name of its record, or is the folder of its announcements.
_RECORD = re.compile(r"/(\d{6})(?:[-.][^/]+|/[^/]+)$")


@dataclass(frozen=True)
class Pruned:
    """`kept` gives each kept snapshot's reason. The counts are of what went, or would in a dry run."""

    kept: dict[str, str]
    artifacts: int
    cached_rows: int
    runs: int
    freed_bytes: int
    dry_run: bool


def prune(
    study: Study,
    store: Store,
    keep_days: int = 30,
    keep_last: int = 3,
    dry_run: bool = False,
    now: float | None = None,
) -> Pruned:
    find_snapshot(store, study)
    now, paths = time.time() if now is None else now, Paths(study.name)
    recent, leased = now - keep_days * DAY, now - JOB_SECONDS
    with nullcontext() if dry_run else pruning(store):
        uses = _uses(store, paths)
        kept, expired = _snapshots(store, study, uses, keep_last, recent, leased)
        folders = artifact_files(store)
        manifests = manifests_of(store, folders)
        own = {folder for folder in folders if folder.startswith(paths.root)}
        roots = {paths.claimed(use.key)[1] for id in uses.keys() - expired for use in uses[id]}
        if pointer := pointer_of(store, study.name):
            roots.add(pointer["folder"])
        roots |= {entry["models"] for entry in queued(store, study.name).values()}
        # Other studies' artifacts are kept until those studies are pruned, and so is what they need.
        needed = _closure(roots | (manifests.keys() - own), manifests)
        unneeded = (own & manifests.keys()) - needed

        doomed = [use for id in expired for use in uses.get(id, [])]
        doomed += [
            file for file in _outdated(store, study, expired, min(kept, default="")) if file.modified < leased
        ]
        for folder in own:
            attempt = manifests.get(folder, {}).get("attempt")
            finished = (f"{folder}/{MANIFEST}", f"{folder}/{attempt}/" if attempt else f"{folder}/")
            for file in folders[folder]:
                of_finished = folder in manifests and file.key.startswith(finished)
                if folder in unneeded if of_finished else file.modified < leased:
                    doomed.append(file)
        if not dry_run:
            # Manifests are deleted first, so that a crash leaves no partial artifact that looks finished.
            store.delete([f"{folder}/{MANIFEST}" for folder in unneeded])
            store.delete([file.key for file in doomed])
            sweep(store, study, leased)
        rows, freed = thin(store, needed, recent, leased, dry_run)
    # MLflow's runs are deleted last, because its database needs free space even to delete rows.
    runs = delete_runs(study.name, expired, store.url(paths.root), store.local(MLFLOW), dry_run)
    return Pruned(kept, len(unneeded), rows, runs, freed + sum(file.size for file in doomed), dry_run)


def sweep(store: Store, study: Study, before: float) -> None:
    """Remove the drafts, empty folders and outdated copies that the study's work left before that time."""
    store.sweep(before, [Paths(study.name).root, Paths(study.name).announced, CACHE, ORDERS], PASSING)


def _snapshots(
    store: Store, study: Study, uses: dict[str, list[Entry]], keep_last: int, recent: float, leased: float
) -> tuple[dict[str, str], set[str]]:
    """The kept snapshots, each with its first reason, and the expired ones."""
    snapshots, pointer = list_snapshots(store, study), pointer_of(store, study.name)
    kept = {}
    for later, snapshot in enumerate(reversed(snapshots)):
        reasons = {
            "published": pointer and pointer["snapshot"] == snapshot.id,
            "latest": later < keep_last,
            "recent": snapshot.ingested_at.timestamp() >= recent,
            "in use": any(use.modified >= leased for use in uses.get(snapshot.id, [])),
        }
        if any(reasons.values()):
            kept[snapshot.id] = next(reason for reason, holds in reasons.items() if holds)
    return dict(sorted(kept.items())), {snapshot.id for snapshot in snapshots} - kept.keys()


def _outdated(store: Store, study: Study, expired: set[str], oldest_kept: str) -> list[Entry]:
    """The records of expired snapshots that no later night reads. A gate's verdict is not among them."""
    paths = Paths(study.name)
    # The next night's alerts carry on from the last ones under its settings.
    carried = {_id(files[-1]) for files in _by_folder(store.entries(paths.alerts))}
    published = (pointer_of(store, study.name) or {}).get("snapshot", "")
    files = gate_records(store, study)
    files += [file for file in store.entries(paths.reads) if _id(file) < published]
    files += [
        file
        for file in store.entries(paths.alerts) + store.entries(paths.announced)
        if _id(file) not in carried
    ]
    for line in _by_folder(store.entries(paths.history)):
        files += [file for file in line if _id(file) < oldest_kept][:-MOST_SNAPSHOTS]
    return [file for file in files if _id(file) in expired]


def gate_records(store: Store, study: Study) -> list[Entry]:
    """The gate's checks and Data Docs, which are made again on demand, and not its verdicts."""
    files = store.entries(Paths(study.name).gates)
    return [file for file in files if _id(file) and "-" in PurePosixPath(file.key).name]


def _by_folder(files: list[Entry]) -> list[list[Entry]]:
    return [list(each) for _, each in groupby(files, lambda file: file.key.rpartition("/")[0])]


def _id(record: Entry) -> str:
    found = _RECORD.search(record.key)
    return found[1] if found else ""


def _uses(store: Store, paths: Paths) -> dict[str, list[Entry]]:
    """Each snapshot's claims on artifacts."""
    found = defaultdict(list)
    for use in store.entries(paths.uses):
        found[paths.claimed(use.key)[0]].append(use)
    return found


def artifact_files(store: Store, below: str = STUDIES) -> dict[str, list[Entry]]:
    """The files in each artifact's folder, finished or not."""
    found = defaultdict(list)
    for file in store.entries(below):
        if folder := re.match(f"{ARTIFACT}(?=/)", file.key):
            found[folder.group()].append(file)
    return found


def manifests_of(store: Store, folders: dict[str, list[Entry]]) -> dict[str, dict[str, Any]]:
    """The manifests of the finished artifacts, by folder. A damaged one counts as empty."""
    found = {}
    for folder, files in folders.items():
        if any(file.key == f"{folder}/{MANIFEST}" for file in files):
            try:
                found[folder] = store.read_json(f"{folder}/{MANIFEST}")
            except (Damaged, FileNotFoundError):
                found[folder] = {}
    return found


def _closure(roots: set[str], manifests: dict[str, dict]) -> set[str]:
    reached, waiting = set(roots), list(roots)
    while waiting:
        further = set(manifests.get(waiting.pop(), {}).get("needs", [])) - reached
        reached |= further
        waiting += further
    return reached
