"""Loading the reviews in a snapshot."""

from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from causal_tasks.errors import InputError
from causal_tasks.home.manifests import Snapshot, read_manifest
from causal_tasks.home.parts import part_path
from causal_tasks.ingest.boilerplate import without_boilerplate
from causal_tasks.ingest.merge import replay
from causal_tasks.ingest.rereading import with_todays_rules
from causal_tasks.ingest.rows import field_column
from causal_tasks.store import Store
from causal_tasks.study import Study

COLUMNS = ["review_id", "entity", "date", "rating", "text", "sides", "language"]


def load_reviews(store: Store, study: Study, snapshot: Snapshot) -> pd.DataFrame:
    """`COLUMNS`, and `field:<name>` as text for each of the study's fields, in order of `review_id`.

    Where reviews were written in two boxes, `sides` has a mark for each line of the text: + for the pros,
    - for the cons, and a full stop for any other.
    """
    manifest = read_manifest(store, study, snapshot.id)
    if absent := [name for name in study.fields if name not in manifest["fields"]]:
        raise InputError(
            f"Snapshot {snapshot.id} was taken before the study used '{absent[0]}'. "
            "Ingest again, or remove it from `covariates` and `segments`."
        )
    fields = {field_column(manifest["fields"].index(name)): f"field:{name}" for name in study.fields}
    reviews = stored_reviews(store, study, manifest, [*COLUMNS, "reading", *fields])
    reviews = with_todays_rules(reviews).drop(columns="reading").rename(columns=fields)
    reviews["text"] = without_boilerplate(reviews["text"], manifest.get("boilerplate", []))
    reviews = reviews.sort_values("review_id", ignore_index=True)
    pa.default_memory_pool().release_unused()
    return reviews


def stored_reviews(store: Store, study: Study, manifest: dict[str, Any], columns: list[str]) -> pd.DataFrame:
    return replay(part_paths(store, study, manifest), columns)


def part_paths(store: Store, study: Study, manifest: dict[str, Any]) -> list[Path]:
    return [part_path(store, study, part) for part in manifest["parts"]]


def load_held(store: Store, study: Study, manifest: dict[str, Any]) -> pd.DataFrame | None:
    """The reviews that are held aside, with the stored columns and the name of their `burst`."""
    return pd.read_parquet(part_path(store, study, manifest["held"])) if manifest.get("held") else None


def load_quarantine(store: Store, study: Study, snapshot: Snapshot) -> pd.DataFrame:
    """The rows left out, as written, each with its `origin`, `line` and `reason`."""
    manifest = read_manifest(store, study, snapshot.id)
    fields = {field_column(place): f"field:{name}" for place, name in enumerate(manifest["fields"])}
    return pd.read_parquet(part_path(store, study, manifest["quarantine"])).rename(columns=fields)
