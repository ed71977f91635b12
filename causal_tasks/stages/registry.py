"""The stages by name: the one entry for the command line and for Airflow's tasks."""

from __future__ import annotations

from datetime import date
from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from causal_tasks.stages.job import Job
    from causal_tasks.store import Store
    from causal_tasks.study import Study

STAGES = {
    "ingest": "Read the sources into a snapshot",
    "validate": "Check a snapshot against the quality gate",
    "encode": "Cut reviews into clauses and encode the new ones",
    "label": "Find each aspect's mentions and their polarity",
    "cohort": "Choose the units to compare for an aspect",
    "train": "Fit and calibrate an aspect's model",
    "refit": "Fit the baselines and placebos that stand beside an aspect's effect",
    "estimate": "Estimate an aspect's effect",
    "explain": "Attribute an aspect's model to words",
    "report": "Write the report and its exports",
    "publish": "Make the result current and log it to MLflow",
}
PER_ASPECT = ("cohort", "train", "refit", "estimate", "explain")


def run_stage(
    stage: str,
    study: Study,
    store: Store,
    *,
    snapshot: str | None = None,
    aspect: str | None = None,
    as_of: date | None = None,
    accept: bool = False,
) -> dict[str, Any]:
    """Run a stage, after any earlier one that has not finished, and describe what it made.

    The snapshot defaults to the latest, and the aspect to each in turn.
    """
    run = getattr(import_module(f"causal_tasks.stages.{stage}"), stage)
    if stage == "ingest":
        read = run(study, store)
        counts = ("read", "accepted", "quarantined", "duplicates", "changed", "crawls")
        return {"snapshot": read.snapshot.id, **{name: getattr(read, name) for name in counts}}

    from causal_tasks.stages.job import Job
    from causal_tasks.stages.snapshots import find_snapshot

    job = Job(study, store, find_snapshot(store, study, snapshot, as_of))
    return {"snapshot": job.snapshot.id, **_described(stage, run, job, aspect, accept)}


def _described(stage: str, run: Any, job: Job, aspect: str | None, accept: bool) -> dict[str, Any]:
    from dataclasses import asdict

    from causal_tasks.stages.encode import encoded_counts
    from causal_tasks.stages.label import aspects_of
    from causal_tasks.stages.report import analysis_of, report

    if stage in PER_ASPECT and aspect is not None:
        return {"aspect": aspect, **run(job, aspect).summary}
    if stage in PER_ASPECT:
        return {"aspects": [{"aspect": each.name, **run(job, each.name).summary} for each in aspects_of(job)]}
    match stage:
        case "validate":
            gate = run(job.study, job.store, job.snapshot, accept)
            return {"passed": gate.passed, **asdict(gate)}
        case "encode":
            return encoded_counts(job)
        case "report":
            return analysis_of(run(job)).to_dict()
        case "publish":
            return {"mlflow_run": run(job), "report": analysis_of(report(job)).report}
    return dict(run(job).summary)
