"""Stage: make a result the study's current one, and log it to MLflow."""

from causal_tasks.effects.results import Analysis
from causal_tasks.stages.job import Artifact, Job
from causal_tasks.stages.report import FILES, analysis_of, report
from causal_tasks.stages.snapshots import study_key
from causal_tasks.store import Store, document
from causal_tasks.study import Study
from causal_tasks.tracking import log_analysis

_POINTER = "published.json"


def publish(job: Job) -> str:
    """Returns the MLflow run's id. A run over an earlier snapshot never displaces a later one."""
    reported, pointer = report(job), study_key(job.study, _POINTER)
    if not job.store.exists(pointer) or job.store.read_json(pointer)["snapshot"] <= job.snapshot.id:
        job.store.write(pointer, document({"snapshot": job.snapshot.id, "folder": reported.folder}))
    files = {name: reported.path(name) for name in FILES}
    return log_analysis(analysis_of(reported), files, job.store.local("mlflow"))


def published(store: Store, study: Study) -> Analysis | None:
    pointer = study_key(study, _POINTER)
    if not store.exists(pointer):
        return None
    return analysis_of(Artifact.open(store, store.read_json(pointer)["folder"]))
