"""The latest audit of a study's present settings."""

import json

import xxhash
from pydantic import TypeAdapter

from causal_tasks.effects.audit import Audit
from causal_tasks.stages.job import Job
from causal_tasks.stages.label import settings_of
from causal_tasks.stages.snapshots import study_key

AUDIT = TypeAdapter(Audit)


def audit_key(job: Job) -> str:
    """An audit outlives its snapshot, but says nothing about other settings."""
    settings = json.dumps(settings_of(job), sort_keys=True).encode()
    return study_key(job.study, f"audits/{xxhash.xxh3_64_hexdigest(settings)}.json")


def latest_audit(job: Job) -> Audit | None:
    """None if there is none, or if it was of a later snapshot than the job's."""
    if not job.store.exists(audit_key(job)):
        return None
    found = AUDIT.validate_python(job.store.read_json(audit_key(job)))
    return found if found.snapshot <= job.snapshot.id else None
