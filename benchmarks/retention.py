"""Prune through a year of nights, and show that the home's work stops growing.

Snapshots, artifacts, the cache, MLflow and prune are the real ones. Random bytes stand in for models and
vectors. Each night brings new texts to a rolling window, a few of which recur for ever, and one model is
reused for longer than any snapshot is kept. The clock is faked by dating each night's files in the past.
"""

import argparse
import json
import os
import tempfile
import time
from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import pandas as pd

from causal_tasks.home.artifacts import Artifact, Output
from causal_tasks.home.cache import Cache
from causal_tasks.home.manifests import read_manifest, snapshot_of
from causal_tasks.home.paths import Paths
from causal_tasks.results.analysis import Analysis
from causal_tasks.snapshots.ingest import ingest
from causal_tasks.stages.job import Job
from causal_tasks.store import Store, document, open_store
from causal_tasks.study import Study, build_study
from causal_tasks.tracking import log_analysis
from causal_tasks.upkeep.prune import DAY, prune

NEW_TEXTS, WINDOW_NIGHTS, REUSE_NIGHTS = 100, 10, 100


def vectors(texts: Sequence[str], progress: Callable[[int], object] = bool) -> np.ndarray:
    return np.repeat(np.array(texts, dtype=np.float32)[:, None], 192, axis=1)


def encode(store: Store, keys: np.ndarray) -> int:
    texts = pd.DataFrame({"key": keys.astype(np.uint64), "text": keys.astype(str)})
    return Cache(store, "vectors").fill(texts, lambda: vectors, "Encoding")


def job_on(store: Store, study: Study, night: int, when: float) -> Job:
    """A job on snapshot number `night`, which holds the reviews of the first and is dated `when`."""
    if night == 1:
        ingest(study, store, pd.DataFrame({"rating": [1, 5], "text": ["Cold soup", "Warm welcome"]}))
    dated = datetime.fromtimestamp(when, UTC).isoformat()
    manifest = read_manifest(store, study, "000001") | {"id": f"{night:06}", "ingested_at": dated}
    store.write(Paths(study.name).manifest(manifest["id"]), document(manifest))
    return Job(study, store, snapshot_of(manifest))


def work(job: Job, night: int) -> Artifact:
    keys = np.arange((night + 1) * NEW_TEXTS)
    keys = keys[(keys >= (night + 1 - WINDOW_NIGHTS) * NEW_TEXTS) | (keys % NEW_TEXTS == 0)]
    encoded = job.stored("encode", [night], lambda: Output({"encoded": encode(job.store, keys)}))
    assert night == 1 or encoded.summary["encoded"] == NEW_TEXTS, "A wanted vector was pruned"
    assert (Cache(job.store, "vectors").read(keys.astype(np.uint64))[:][:, 0] == keys).all()
    model = Output({}, {"weights": os.urandom(200_000)})
    reused = job.stored("train", ["reused", night // REUSE_NIGHTS], lambda: model)
    assert reused.fresh == (night == 1 or night % REUSE_NIGHTS == 0), "A model in use was pruned"
    job.stored("train", [night], lambda: model)
    return job.stored("report", [night], lambda: Output({}, {"report.html": os.urandom(50_000)}))


def log(job: Job, report: Artifact) -> str:
    analysis = Analysis(
        study=job.study.name,
        snapshot=job.snapshot.id,
        key=report.key,
        version="1",
        design="review",
        model="words",
        question="What moves the stars?",
        effects=[],
        reviews={},
        settings={},
        report=report.url("report.html"),
    )
    return log_analysis(analysis, {"report.html": report.path("report.html")}, job.store.local("mlflow"))


def backdate(store: Store, since: float, when: float) -> None:
    for entry in store.entries(""):
        if entry.modified >= since:
            os.utime(store.path(entry.key), (when, when))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nights", type=int, default=365)
    parser.add_argument("--every", type=int, default=5, help="nights between prunes (default: %(default)s)")
    given, start = parser.parse_args(), time.time()
    os.environ.pop("MLFLOW_TRACKING_URI", None)
    with tempfile.TemporaryDirectory() as home:
        store, study, freed = open_store(Path(home)), build_study({"name": "year"}), 0
        for night in range(1, given.nights + 1):
            now = start - (given.nights + 2 - night) * DAY
            job = job_on(store, study, night, now)
            log(job, work(job, night))
            if night % given.every == 0:
                freed += prune(study, store, now=now).freed_bytes
            backdate(store, start - DAY, now)
            if night % 60 == 0 or night == given.nights:
                parts = ("studies/year/snapshots", "studies", "cache", "mlflow")
                sizes = {
                    part: round(sum(file.size for file in store.entries(part)) / 1e6, 1) for part in parts
                }
                print(json.dumps({"night": night, "MB": sizes, "freed_MB": round(freed / 1e6)}), flush=True)
    print(json.dumps({"cpu_seconds": round(time.process_time()), "wall_seconds": round(time.time() - start)}))


if __name__ == "__main__":
    main()
