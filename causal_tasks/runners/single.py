"""One stage by name, as the command line, an Airflow task and a pod all run it."""

import os
from dataclasses import replace
from datetime import date
from importlib import import_module
from typing import Any

from causal_tasks.errors import InputError
from causal_tasks.home.artifacts import REFUSED
from causal_tasks.report.privacy import with_names_masked, without_quotes
from causal_tasks.runners.threads import bring_up
from causal_tasks.snapshots.choice import find_snapshot
from causal_tasks.stages.graph import STAGES, leading_to
from causal_tasks.stages.job import Job, Request, code_for
from causal_tasks.stages.split import names_of
from causal_tasks.store import Store
from causal_tasks.study import Study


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
    """Run a stage, after any earlier one that has not finished, and describe what it made.

    The snapshot defaults to the latest, and the aspect to each in turn. A `part` is written "2/5".
    """
    own, request = STAGES[stage], Request(aspect, _parsed(part), accept, trial)
    if own.torch and os.environ.get("WHYSTARS_REQUIRE_GPU", "0") not in ("", "0"):
        import_module("causal_tasks.text.pretrained").require_gpu()
    if not own.needs:
        return dict(code_for(stage).run(study, store))
    job = Job(study, store, find_snapshot(store, study, snapshot, as_of))
    # A single aspect or part computes only what it draws on.
    if aspect is None and request.part[1] == 1:
        bring_up(job, leading_to(stage))
    return {"snapshot": job.snapshot.id, **run_on(job, stage, request)}


def run_on(job: Job, stage: str, request: Request) -> dict[str, Any]:
    own, code = STAGES[stage], code_for(stage)
    if own.by_aspect and request.aspect is None:
        return {"aspects": [run_on(job, stage, replace(request, aspect=each.name)) for each in job.aspects]}
    made = code.run(job, request) if hasattr(code, "run") else job.artifact(stage, request.aspect).summary
    if not own.by_aspect:
        return dict(made)
    made = {"reason": made[REFUSED]} if REFUSED in made else {"reason": None, **made}
    shown = with_names_masked(made, lambda text: names_of(job).mask(text))
    return {"aspect": request.aspect, **(shown if job.study.quotes else without_quotes(shown))}


def _parsed(part: str | None) -> tuple[int, int]:
    own, _, count = (part or "1/1").partition("/")
    if not (own.isdecimal() and count.isdecimal() and 1 <= int(own) <= int(count)):
        raise InputError(f"'{part}' is not a part. Write the second of five as 2/5.")
    return int(own) - 1, int(count)
