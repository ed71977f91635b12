"""Stage: check a snapshot against the quality gate."""

from dataclasses import asdict
from typing import Any

from causal_tasks.snapshots.gate import validate
from causal_tasks.stages.job import Job, Request


def run(job: Job, request: Request) -> dict[str, Any]:
    gate = validate(job.study, job.store, job.snapshot, request.accept)
    return {"passed": gate.passed, **asdict(gate)}
