"""The stages by name: the one entry for the command line and for Airflow's tasks."""

from __future__ import annotations

import os
from dataclasses import asdict
from datetime import date
from importlib import import_module
from typing import TYPE_CHECKING, Any

from causal_tasks.errors import InputError

if TYPE_CHECKING:
    from causal_tasks.stages.job import Job
    from causal_tasks.store import Store
    from causal_tasks.study import Study

STAGES = {
    "ingest": "Read the sources into a snapshot",
    "validate": "Check a snapshot against the quality gate",
    "split": "Cut reviews into clauses",
    "plan": "Say what is left to do, and in which parts",
    "encode": "Encode the clauses that are new",
    "label": "Find each aspect's mentions and their polarity",
    "cohort": "Choose the units to compare for an aspect",
    "tune": "Tune the finetuned model's folds for an aspect",
    "train": "Fit and calibrate an aspect's model",
    "refit": "Fit the baselines and placebos that stand beside an aspect's effect",
    "estimate": "Estimate an aspect's effect",
    "explain": "Attribute an aspect's model to words",
    "report": "Write the report and its exports",
    "publish": "Make the result current and log it to MLflow",
    "alerts": "Say which verdicts and effects have changed",
}
PER_ASPECT = ("cohort", "tune", "train", "refit", "estimate", "explain")
IN_PARTS = ("encode", "tune")
NEED_TORCH = ("encode", "label", "tune", "train", "refit", "explain", "audit")


def run_stage(
    stage: str,
    study: Study,
    store: Store,
    *,
    snapshot: str | None = None,
    aspect: str | None = None,
    as_of: date | None = None,
    accept: bool = False,
    part: str | None = None,
    trial: bool = False,
) -> dict[str, Any]:
    """Run a stage or the audit, after any earlier stage that has not finished, and describe what it made.

    The snapshot defaults to the latest, and the aspect to each in turn. A `part` is written "2/5".
    """
    if stage in NEED_TORCH and os.environ.get("WHYSTARS_REQUIRE_GPU", "0") not in ("", "0"):
        from causal_tasks.text.pretrained import require_gpu

        require_gpu()
    run = getattr(import_module(f"causal_tasks.stages.{stage}"), stage)
    if stage == "ingest":
        read = run(study, store)
        return {**vars(read), "snapshot": read.snapshot.id}

    from causal_tasks.snapshots.choice import find_snapshot
    from causal_tasks.stages.job import Job

    job = Job(study, store, find_snapshot(store, study, snapshot, as_of))
    if stage in PER_ASPECT:
        return {"snapshot": job.snapshot.id, **_by_aspect(stage, run, job, aspect, _parsed(part))}
    return {"snapshot": job.snapshot.id, **_described(stage, run, job, accept, _parsed(part), trial)}


def _parsed(part: str | None) -> tuple[int, int]:
    """Its position from 0, and the number of parts."""
    own, _, count = (part or "1/1").partition("/")
    if not (own.isdecimal() and count.isdecimal() and 1 <= int(own) <= int(count)):
        raise InputError(f"'{part}' is not a part. Write the second of five as 2/5.")
    return int(own) - 1, int(count)


def _by_aspect(stage: str, run: Any, job: Job, aspect: str | None, part: tuple[int, int]) -> dict[str, Any]:
    from causal_tasks.report.privacy import with_names_masked
    from causal_tasks.stages.label import aspects_of
    from causal_tasks.stages.refit import prepare_watch
    from causal_tasks.stages.shown import names_of

    def one(name: str) -> dict[str, Any]:
        if stage == "refit":
            prepare_watch(job, name)
        made = run(job, name, part) if stage in IN_PARTS else run(job, name).summary
        if stage in ("train", "refit"):
            made = with_names_masked(made, names_of(job).mask)
        return {"aspect": name, **made}

    if aspect is not None:
        return one(aspect)
    if stage in ("estimate", "explain"):
        getattr(import_module("causal_tasks.runners.threads"), f"{stage}_all")(job)
    return {"aspects": [one(each.name) for each in aspects_of(job)]}


def _described(
    stage: str, run: Any, job: Job, accept: bool, part: tuple[int, int], trial: bool
) -> dict[str, Any]:
    match stage:
        case "validate":
            gate = run(job.study, job.store, job.snapshot, accept)
            return {"passed": gate.passed, **asdict(gate)}
        case "encode":
            from causal_tasks.stages.encode import encode_part, encoded_counts

            return encode_part(job, part) if part[1] > 1 else encoded_counts(job)
        case "plan" | "audit":
            return asdict(run(job))
        case "alerts":
            return {"alerts": [asdict(alert) for alert in run(job)]}
        case "report":
            from causal_tasks.stages.report import analysis_of

            return analysis_of(run(job)).to_dict()
        case "publish":
            return dict(run(job, trial))
    return dict(run(job).summary)
