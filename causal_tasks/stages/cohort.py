"""Stage: choose one aspect's units, and the text that stands for what else is true of them."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd
import xxhash

from causal_tasks.cohorts.blocks import blocks_of
from causal_tasks.cohorts.cohort import Cohort, finish
from causal_tasks.cohorts.evidence import sample_of
from causal_tasks.cohorts.from_reviews import draft_cohort
from causal_tasks.cohorts.protocol import in_window, peak_window
from causal_tasks.errors import InputError, NotEstimable
from causal_tasks.home.artifacts import Artifact, Output
from causal_tasks.home.parts import study_key
from causal_tasks.models.data import Sample
from causal_tasks.stages.encode import load_vectors
from causal_tasks.stages.job import Job
from causal_tasks.stages.label import aspect_index, aspects_of, label, load_labelled
from causal_tasks.stages.split import split
from causal_tasks.store import document
from causal_tasks.study import Study, Window

COHORT_SETTINGS = {
    "design",
    "covariates",
    "segments",
    "window",
    "standardise",
    "subsample",
    "balanced",
    "trim",
    "seed",
}
_TABLES = ("units", "covariates", "segments", "members")


def study_for(job: Job, aspect: str) -> Study:
    """The study with the aspect's peak window as dates. It is chosen once, so that it cannot drift."""
    study, window = job.study, job.study.window
    if not window.peak_years:
        return study
    choice = xxhash.xxh3_64_hexdigest(f"{aspect}\n{study.design}\n{window.model_dump_json()}".encode())
    pin = study_key(study, f"pins/window-{choice}.json")
    if not job.store.exists(pin):
        data = load_labelled(job)
        labels = data.labels_of(aspect_index(job, aspect))
        said = data.reviews.iloc[labels["review"][labels["label"] != "unknown"]]
        peak = peak_window(said[in_window(said["date"], window)], window.peak_years, study.design != "review")
        if peak is None:
            return study
        start = max(day for day in (peak.start, window.start) if day)
        end = min(day for day in (peak.end, window.end) if day)
        job.store.create(pin, document(Window(start=start, end=end).model_dump(mode="json")))
    return study.model_copy(update={"window": Window(**job.store.read_json(pin))})


def cohort(job: Job, aspect: str) -> Artifact:
    """Its summary is the Effect as it stands before estimation, with a `reason` if there can be none."""
    _require_columns(job)
    study, index = study_for(job, aspect), aspect_index(job, aspect)

    def compute() -> Output:
        draft = draft_cohort(load_labelled(job), index, study)
        blank = draft.blank(aspect, aspects_of(job)[index].contrast)
        if job.study.window.peak_years and study.window.start:
            blank = replace(blank, notes=[f"Its peak window is {study.window.start} to {study.window.end}."])
        try:
            found = finish(draft, study.seed)
        except NotEstimable as reason:
            return Output(replace(blank, reason=str(reason)).to_dict())
        files = {f"{name}.parquet": getattr(found, name) for name in _TABLES}
        return Output(replace(blank, notes=blank.notes + found.notes).to_dict(), files)

    return job.stored(
        "cohort", [label(job).key, index, study.model_dump(mode="json", include=COHORT_SETTINGS)], compute
    )


def _require_columns(job: Job) -> None:
    study, found = job.study, split(job).summary
    if study.design != "review" and not found["entities"]:
        raise InputError(
            f"The {study.design} design compares entities, and the reviews name none. "
            "Set `columns.entity`, or use --design review."
        )
    if (study.design == "history" or study.window != Window()) and not found["dated"]:
        raise InputError(
            "The history design and `window` need dates, and the reviews have none. "
            "Set `columns.date`, or do without them."
        )


def load_cohort(job: Job, aspect: str) -> Cohort:
    stored = cohort(job, aspect)
    units, covariates, segments, members = (stored.table(f"{name}.parquet") for name in _TABLES)
    # Parquet keeps no row count for a table with no columns.
    index = pd.RangeIndex(len(units))
    return Cohort(units, covariates.reindex(index), segments.reindex(index), members)


def load_sample(job: Job, aspect: str, choose: Callable[[np.ndarray], np.ndarray] | None = None) -> Sample:
    """The block that the stored weights were fitted on, or the units that `choose` picks by their sizes."""
    found, data = load_cohort(job, aspect), load_labelled(job)
    mask = choose(found.sizes) if choose else blocks_of(found, job.study.model)[0]
    vectors = load_vectors(job) if job.study.model != "words" else None
    return sample_of(found.among(mask), data.corpus.texts, data.tone, vectors)
