"""Stage: choose one aspect's units, and the text that stands for what else is true of them."""

from dataclasses import asdict
from functools import partial

import pandas as pd

from causal_tasks.cohorts.cohort import Cohort, finish
from causal_tasks.cohorts.evidence import sample_of
from causal_tasks.cohorts.from_reviews import draft_cohort
from causal_tasks.errors import NotEstimable
from causal_tasks.models.data import Sample
from causal_tasks.stages.encode import load_vectors, split
from causal_tasks.stages.job import Artifact, Job, Output
from causal_tasks.stages.label import aspect_index, label, load_labelled

_TABLES = ("units", "covariates", "segments", "members")


def cohort(job: Job, aspect: str) -> Artifact:
    """Its summary has a `reason` when the aspect cannot be estimated."""
    study, index = job.study, aspect_index(job, aspect)

    def compute() -> Output:
        draft = draft_cohort(load_labelled(job), index, study)
        treated = int(draft.units["treatment"].sum())
        summary = {
            "n_treated": treated,
            "n_control": len(draft.units) - treated,
            "population": draft.population,
            "steps": [asdict(step) for step in draft.steps],
        }
        try:
            found = finish(draft, study.seed)
        except NotEstimable as reason:
            return Output({**summary, "reason": str(reason), "notes": []})
        files = {f"{name}.parquet": getattr(found, name) for name in _TABLES}
        return Output({**summary, "reason": None, "notes": found.notes}, files)

    inputs = [label(job).key, index, study.design, study.covariates, study.segments, study.seed]
    return job.stored("cohort", inputs, compute)


def load_cohort(job: Job, aspect: str) -> Cohort:
    stored = cohort(job, aspect)
    units, covariates, segments, members = (stored.table(f"{name}.parquet") for name in _TABLES)
    # Parquet keeps no row count for a table with no columns.
    index = pd.RangeIndex(len(units))
    return Cohort(units, covariates.reindex(index), segments.reindex(index), members, stored.summary["notes"])


def load_sample(job: Job, aspect: str) -> Sample:
    tone = label(job).arrays("clauses.safetensors")["tone"]
    vectors = partial(load_vectors, job) if job.study.model != "words" else None
    return sample_of(load_cohort(job, aspect), split(job).table("texts.parquet"), tone, vectors)
