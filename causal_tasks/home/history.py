"""The effects that were published under a study's present settings. Other settings start a new line."""

import glob
from collections import defaultdict
from pathlib import Path, PurePosixPath
from typing import Any

import duckdb
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from causal_tasks.bundle import query
from causal_tasks.errors import Damaged
from causal_tasks.home.parts import study_key
from causal_tasks.home.reports import reports
from causal_tasks.results.trend import Point
from causal_tasks.stages.job import Job
from causal_tasks.stages.label import settings_digest, settings_of

MOST_SNAPSHOTS = 90
_FIGURES = ("estimate", "ci_low", "ci_high")


def record(job: Job, summary: dict[str, Any]) -> None:
    """`summary` is that of a report under the job's settings."""
    rows = [
        {"aspect": effect["aspect"], "verdict": effect["verdict"] and effect["verdict"]["level"]}
        | {name: effect[name] for name in _FIGURES}
        for effect in summary["effects"]
    ]
    table = pd.DataFrame(rows).astype({"verdict": "str", **dict.fromkeys(_FIGURES, float)})
    table = table.assign(snapshot=summary["snapshot"], date=summary["date"])
    content = table.to_parquet(index=False, compression="zstd", write_page_checksum=True)
    job.store.write(_key(job, summary["snapshot"]), content)


def last_published(job: Job) -> str:
    """The latest snapshot with a record under any settings, or an empty string."""
    return max(
        (PurePosixPath(key).stem for key in job.store.keys(study_key(job.study, "history"))), default=""
    )


def earlier(job: Job) -> list[str]:
    """The keys of the records before the job's snapshot."""
    own = _key(job, job.snapshot.id)
    return [key for key in job.store.keys(own.rpartition("/")[0]) if key < own][-MOST_SNAPSHOTS:]


def trend(job: Job, keys: list[str]) -> dict[str, list[Point]]:
    points = defaultdict(list)
    if files := [glob.escape(str(_verified(job, key))) for key in keys]:
        with duckdb.connect() as database:
            found = database.sql(query("effect_history"), params={"files": files})
            for aspect, *point in found.fetchall():
                points[aspect].append(Point(*point))
    return dict(points)


def _verified(job: Job, key: str) -> Path:
    """A damaged record is written again from its night's report, for as long as that is kept."""
    path = job.store.path(key)
    try:
        pq.ParquetFile(pa.BufferReader(path.read_bytes()), page_checksum_verification=True).read()
    except (pa.ArrowException, OSError, ValueError):
        wanted = (PurePosixPath(key).stem, settings_of(job))
        for found in reversed(reports(job.store, job.study.name)):
            if (found.summary["snapshot"], found.summary["settings"]) == wanted:
                record(job, found.summary)
                return job.store.path(key)
        raise Damaged(job.store.complaint(key)) from None
    return path


def _key(job: Job, snapshot: str) -> str:
    return study_key(job.study, f"history/{settings_digest(job)}/{snapshot}.parquet")
