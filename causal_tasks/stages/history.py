"""The effects that were published under a study's present settings. Other settings start a new line."""

import glob
from collections import defaultdict

import duckdb
import pandas as pd

from causal_tasks.bundle import query
from causal_tasks.effects.results import Analysis
from causal_tasks.effects.trend import Point
from causal_tasks.stages.job import Job
from causal_tasks.stages.label import settings_digest
from causal_tasks.stages.snapshots import study_key

MOST_SNAPSHOTS = 90
_FIGURES = ("estimate", "ci_low", "ci_high")


def record(job: Job, analysis: Analysis) -> None:
    rows = [
        {"aspect": effect.aspect, "verdict": effect.verdict and effect.verdict.level}
        | {name: getattr(effect, name) for name in _FIGURES}
        for effect in analysis.effects
    ]
    table = pd.DataFrame(rows).astype({"verdict": "str", **dict.fromkeys(_FIGURES, float)})
    table = table.assign(snapshot=analysis.snapshot, date=analysis.date)
    job.store.write(_key(job), table.to_parquet(index=False, compression="zstd"))


def earlier(job: Job) -> list[str]:
    """The keys of the records before the job's snapshot."""
    own = _key(job)
    return [key for key in job.store.keys(own.rpartition("/")[0]) if key < own][-MOST_SNAPSHOTS:]


def trend(job: Job, keys: list[str]) -> dict[str, list[Point]]:
    points = defaultdict(list)
    if files := [glob.escape(str(job.store.path(key))) for key in keys]:
        with duckdb.connect() as database:
            found = database.sql(query("effect_history"), params={"files": files})
            for aspect, *point in found.fetchall():
                points[aspect].append(Point(*point))
    return dict(points)


def _key(job: Job) -> str:
    return study_key(job.study, f"history/{settings_digest(job)}/{job.snapshot.id}.parquet")
