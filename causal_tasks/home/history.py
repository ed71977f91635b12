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
from causal_tasks.home.paths import Paths
from causal_tasks.home.reports import reports
from causal_tasks.results.trend import Point
from causal_tasks.store import Store

MOST_SNAPSHOTS = 90
_FIGURES = ("estimate", "ci_low", "ci_high")


def record(store: Store, line: str, summary: dict[str, Any]) -> None:
    """Add a report's effects to the trend. `summary` is the report's, which must belong to this line."""
    rows = [
        {"aspect": effect["aspect"], "verdict": effect["verdict"] and effect["verdict"]["level"]}
        | {name: effect[name] for name in _FIGURES}
        for effect in summary["effects"]
    ]
    table = pd.DataFrame(rows).astype({"verdict": "str", **dict.fromkeys(_FIGURES, float)})
    table = table.assign(snapshot=summary["snapshot"], date=summary["date"])
    content = table.to_parquet(index=False, compression="zstd", write_page_checksum=True)
    store.write(f"{Paths(summary['study']).history}/{line}/{summary['snapshot']}.parquet", content)


def last_published(store: Store, study: str) -> str:
    """The latest snapshot with a record under any settings, or an empty string."""
    return max((PurePosixPath(key).stem for key in store.keys(Paths(study).history)), default="")


def earlier(store: Store, study: str, line: str, snapshot: str) -> list[str]:
    """The keys of the records before this snapshot."""
    keys = store.keys(f"{Paths(study).history}/{line}")
    return [key for key in keys if PurePosixPath(key).stem < snapshot][-MOST_SNAPSHOTS:]


def trend(store: Store, study: str, keys: list[str], settings: dict[str, Any]) -> dict[str, list[Point]]:
    points = defaultdict(list)
    if files := [glob.escape(str(_verified(store, study, key, settings))) for key in keys]:
        with duckdb.connect() as database:
            found = database.sql(query("effect_history"), params={"files": files})
            for aspect, *point in found.fetchall():
                points[aspect].append(Point(*point))
    return dict(points)


def _verified(store: Store, study: str, key: str, settings: dict[str, Any]) -> Path:
    """A damaged record is written again from its night's report, for as long as that is kept."""
    path, name = store.path(key), PurePosixPath(key)
    try:
        pq.ParquetFile(pa.BufferReader(path.read_bytes()), page_checksum_verification=True).read()
    except (pa.ArrowException, OSError, ValueError):
        for found in reversed(reports(store, study)):
            if (found.summary["snapshot"], found.summary["settings"]) == (name.stem, settings):
                record(store, name.parent.name, found.summary)
                return store.path(key)
        raise Damaged(store.complaint(key)) from None
    return path
