"""Stage: choose one aspect's units, and the text that stands for what else is true of them."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import xxhash

from causal_tasks.cohorts.blocks import blocks_of
from causal_tasks.cohorts.cohort import Cohort, finish
from causal_tasks.cohorts.from_reviews import draft_cohort
from causal_tasks.cohorts.protocol import in_window, peak_window
from causal_tasks.errors import InputError, NotEstimable
from causal_tasks.home.artifacts import Artifact, Content, Output
from causal_tasks.home.pins import pinned
from causal_tasks.models.data import Sample
from causal_tasks.results.effect import Counts
from causal_tasks.stages.job import Job
from causal_tasks.stages.label import load_labelled, load_texts
from causal_tasks.stages.split import clauses
from causal_tasks.study import Study, Window

_TABLES = ("units", "covariates", "segments", "members")


def inputs(job: Job, aspect: str) -> list[object]:
    _require_columns(job)
    return [job.index_of(aspect), study_for(job, aspect).window]


def compute(job: Job, aspect: str) -> Output:
    study, index = study_for(job, aspect), job.index_of(aspect)
    draft = draft_cohort(load_labelled(job), index, study)
    counts = draft.counts(aspect, job.aspects[index].contrast)
    if job.study.window.peak_years and study.window.start:
        counts = replace(counts, notes=[f"Its peak window is {study.window.start} to {study.window.end}."])
    try:
        found = finish(draft, study.seed)
    except NotEstimable as reason:
        return Output(replace(counts, reason=str(reason)))
    files: dict[str, Content] = {f"{name}.parquet": getattr(found, name) for name in _TABLES}
    return Output(replace(counts, notes=counts.notes + found.notes), files)


def study_for(job: Job, aspect: str) -> Study:
    """The study with the aspect's peak window as dates. It is chosen once, so that it cannot drift."""
    study, window = job.study, job.study.window

    def choose() -> dict[str, Any] | None:
        data = load_labelled(job)
        labels = data.labels_of(job.index_of(aspect))
        said = data.reviews.iloc[labels["review"][labels["label"] != "unknown"]]
        peak = peak_window(
            said[in_window(said["date"], window)], window.peak_years or 0, study.design != "review"
        )
        if peak is None:
            return None
        start = max(day for day in (peak.start, window.start) if day)
        end = min(day for day in (peak.end, window.end) if day)
        return Window(start=start, end=end).model_dump(mode="json")

    choice = xxhash.xxh3_64_hexdigest(f"{aspect}\n{study.design}\n{window.model_dump_json()}".encode())
    dates = window.peak_years and pinned(job.store, study.name, f"window-{choice}", choose)
    return study.model_copy(update={"window": Window(**dates)}) if dates else study


def _require_columns(job: Job) -> None:
    study, found = job.study, clauses(job)
    if study.design != "review" and not found.entities:
        raise InputError(
            f"The {study.design} design compares entities, and the reviews name none. "
            "Set `columns.entity`, or use --design review."
        )
    if (study.design == "history" or study.window != Window()) and not found.dated:
        raise InputError(
            "The history design and `window` need dates, and the reviews have none. "
            "Set `columns.date`, or do without them."
        )


def require_cohort(job: Job, aspect: str) -> Artifact:
    """Raises NotEstimable if the aspect has too few units."""
    stored = job.artifact("cohort", aspect)
    if reason := stored.result(Counts).reason:
        raise NotEstimable(reason)
    return stored


def load_cohort(job: Job, aspect: str) -> Cohort:
    stored = require_cohort(job, aspect)
    units, covariates, segments, members = (stored.table(f"{name}.parquet") for name in _TABLES)
    # Parquet keeps no row count for a table with no columns.
    index = pd.RangeIndex(len(units))
    return Cohort(units, covariates.reindex(index), segments.reindex(index), members)


def load_sample(job: Job, aspect: str, choose: Callable[[np.ndarray], np.ndarray] | None = None) -> Sample:
    """The block that the stored weights were fitted on, or the units that `choose` picks by their sizes."""
    found = load_cohort(job, aspect)
    mask = choose(found.sizes) if choose else blocks_of(found, job.study.model)[0]
    return load_texts(job).sample(found.among(mask), job.study.model)
