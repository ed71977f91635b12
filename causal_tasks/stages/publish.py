"""Stage: make a result the study's current one, and log it to MLflow."""

from typing import Any

from causal_tasks.effects.results import Analysis
from causal_tasks.stages.job import Artifact, Job
from causal_tasks.stages.report import FILES, analysis_of, report
from causal_tasks.stages.snapshots import study_key
from causal_tasks.store import Store, document
from causal_tasks.study import Study
from causal_tasks.tracking import log_analysis, page_of

_POINTER = "published.json"


def publish(job: Job, trial: bool = False) -> dict[str, Any]:
    """Gives `mlflow_run`, `mlflow_url` and `report`. An earlier snapshot never displaces a later one."""
    reported, pointer = report(job), study_key(job.study, _POINTER)
    if not trial:
        job.store.write_if(
            pointer,
            document({"snapshot": job.snapshot.id, "folder": reported.folder}),
            lambda: job.store.read_json(pointer)["snapshot"] <= job.snapshot.id,
        )
    files, folder = {name: reported.path(name) for name in FILES}, job.store.local("mlflow")
    run = log_analysis(analysis_of(reported), files, folder, trial=trial)
    url = page_of(job.study.name, run, folder)
    return {"mlflow_run": run, "mlflow_url": url, "report": reported.url(FILES[0])}


def published(store: Store, study: Study) -> Analysis | None:
    pointer = pointer_of(store, study)
    return analysis_of(Artifact.open(store, pointer["folder"])) if pointer else None


def pointer_of(store: Store, study: Study) -> dict[str, Any] | None:
    """The published result's `snapshot`, and the `folder` of its report."""
    pointer = study_key(study, _POINTER)
    return store.read_json(pointer) if store.exists(pointer) else None
