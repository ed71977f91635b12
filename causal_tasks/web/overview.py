"""What a home holds, as the reports page lists it."""

import re
from dataclasses import dataclass
from itertools import groupby

from causal_tasks.home.artifacts import Artifact
from causal_tasks.home.manifests import Snapshot, read_manifest, snapshot_ids, snapshot_of
from causal_tasks.home.paths import MANIFEST, STUDIES, Paths
from causal_tasks.home.reports import FILES, Result, analysis_of, list_results
from causal_tasks.results.analysis import Analysis
from causal_tasks.snapshots.gate import Status, gate_status
from causal_tasks.store import Store
from causal_tasks.store.folder import FolderStore
from causal_tasks.study import Study

_SNAPSHOT = re.compile(Paths("([A-Za-z0-9][A-Za-z0-9_.-]{0,99})").manifest(r"\d+"))
_KEY = re.compile(r"[0-9a-f]{1,64}")


@dataclass(frozen=True)
class Night:
    snapshot: Snapshot
    gate: Status | None
    results: list[Result]


@dataclass(frozen=True)
class Overview:
    """`nights` is one page of snapshots, newest first, and `older` counts those after it."""

    nights: list[Night]
    older: int
    published: Result | None
    analysis: Analysis | None


def study_names(store: Store) -> list[str]:
    return sorted({found[1] for key in store.keys(STUDIES) if (found := _SNAPSHOT.fullmatch(key))})


def overview(store: Store, study: Study, count: int, skip: int = 0) -> Overview:
    results = list_results(store, study.name)
    by_snapshot = {id: list(group) for id, group in groupby(results, lambda result: result.snapshot)}
    ids = snapshot_ids(store, study)[::-1][skip:]
    snapshots = (snapshot_of(read_manifest(store, study, id)) for id in ids[:count])
    nights = [
        Night(each, gate_status(study, store, each), by_snapshot.get(each.id, [])) for each in snapshots
    ]
    published = next((result for result in results if result.published), None)
    analysis = analysis_of(Artifact.open(store, published.folder)) if published else None
    return Overview(nights, len(ids[count:]), published, analysis)


def report_page(store: Store, study: Study, key: str) -> bytes | None:
    """The page of a finished report. No key, manifest or link on disk can lead elsewhere."""
    folder = Paths(study.name).artifact("report", key)
    if not _KEY.fullmatch(key) or not store.exists(f"{folder}/{MANIFEST}"):
        return None
    reported = Artifact.open(store, folder)
    files, page = reported.files, f"{reported.files}/{FILES[0]}"
    if files != folder and not _KEY.fullmatch(files.removeprefix(f"{folder}/")):
        return None
    if isinstance(store, FolderStore) and store.path(page).resolve() != store.path(page):
        return None
    return reported.path(FILES[0]).read_bytes()
