"""The latest audit of a study's present settings."""

from pydantic import TypeAdapter

from causal_tasks.home.parts import study_key
from causal_tasks.results.audit import Audit
from causal_tasks.stages.job import Job
from causal_tasks.stages.label import settings_digest

AUDIT = TypeAdapter(Audit)


def audit_key(job: Job) -> str:
    return study_key(job.study, f"audits/{settings_digest(job)}.json")


def latest_audit(job: Job) -> Audit | None:
    """None if there is none, or if it was of a later snapshot than the job's."""
    if not job.store.exists(audit_key(job)):
        return None
    found = AUDIT.validate_python(job.store.read_json(audit_key(job)))
    return found if found.snapshot <= job.snapshot.id else None
