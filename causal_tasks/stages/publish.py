"""Stage: make a result the study's current one, and log it to MLflow.

A result joins a queue in the home before MLflow is tried, and leaves it once logged, so none is lost.
"""

import time
from contextlib import suppress
from typing import Any

from causal_tasks.errors import Damaged
from causal_tasks.home import history
from causal_tasks.home.artifacts import Artifact, Output
from causal_tasks.home.manifests import read_manifest
from causal_tasks.home.paths import MANIFEST, MLFLOW
from causal_tasks.home.reports import FILES, analysis_of, pointer_of, queued
from causal_tasks.results.effect import Effect
from causal_tasks.stages.job import Job, Request
from causal_tasks.store import Store, document
from causal_tasks.tracking import Candidate, Champion, DataSet, Decision, log_analysis, page_of
from causal_tasks.tracking.champion import decide
from causal_tasks.tracking.models import HELD_OUT
from causal_tasks.tracking.trained import Trained


def run(job: Job, request: Request) -> dict[str, Any]:
    return publish(job, request.trial)


def publish(job: Job, trial: bool = False) -> dict[str, Any]:
    """If MLflow does not take the result, this raises TrackingUnavailable after doing everything else.

    A trial, or a snapshot earlier than the published one, is logged. It does not become the current result,
    and its models cannot become champions.
    """
    study, store, reported = job.study, job.store, job.artifact("report")
    contends = not trial and _may_publish(job)
    own = {"models": _models(job).folder, "trial": trial, "contends": contends}
    # The result is queued before it is published, because a published result is never run again.
    if own not in queued(store, study.name).values():
        store.write(f"{job.paths.unlogged}/{time.time_ns()}-{reported.key}.json", document(own))
    if not trial:
        history.record(store, job.line, reported.summary)
        pointer = document({"snapshot": job.snapshot.id, "folder": reported.folder})
        store.write_if(job.paths.published, pointer, lambda: _may_publish(job))
    logged, failure = None, None
    for key in store.keys(job.paths.unlogged):
        try:
            if (entry := _entry(store, key)) == own:
                logged = _log(job, entry)
            elif entry and store.exists(f"{entry['models']}/{MANIFEST}"):
                _log(job, entry)
        except Damaged as error:
            # A damaged entry from another night is reported once, and then dropped so that it blocks nothing.
            failure = failure if key.endswith(f"-{reported.key}.json") else error
        store.delete([key])
    # Another process may have taken this result from the queue. Logging it again only finds its run.
    logged = logged or _log(job, own)
    if failure:
        raise Damaged(
            "The result is published and logged, but MLflow lacks an earlier one until you run `whystars "
            f"publish STUDY --snapshot ID` for it. {failure}"
        )
    url = page_of(study.name, logged, store.local(MLFLOW))
    return {"key": reported.key, "mlflow_run": logged, "mlflow_url": url, "report": reported.url(FILES[0])}


def _models(job: Job) -> Artifact:
    """An artifact that lists the folders of the report and of each aspect's trained model.

    It depends on all of them, so `prune` keeps them for as long as this artifact is in the queue.
    """

    def compute() -> Output:
        trained = {aspect.name: job.artifact("train", aspect.name) for aspect in job.aspects}
        folders = {
            name: each.folder for name, each in trained.items() if each.summary.get("borrowed") is not None
        }
        return Output({"report": job.artifact("report").folder, "trained": folders})

    return job.stored("models", [job.artifact("report").key], compute)


def _may_publish(job: Job) -> bool:
    """Whether no later snapshot is published. If the pointer is damaged, the history is consulted."""
    try:
        last = (pointer_of(job.store, job.study.name) or {}).get("snapshot", "")
    except Damaged:
        last = history.last_published(job.store, job.study.name)
    return bool(last <= job.snapshot.id)


def _entry(store: Store, key: str) -> dict[str, Any] | None:
    with suppress(FileNotFoundError):  # Another process has just logged it.
        return store.read_json(key)
    return None


def _log(job: Job, entry: dict[str, Any]) -> str:
    """Log a queued result, which may be that of an earlier night than the job's."""
    store = job.store
    folders = Artifact.open(store, entry["models"]).summary
    reported, trained = Artifact.open(store, folders["report"]), Trained(store, folders["trained"])
    analysis = analysis_of(reported)
    snapshot, digest = analysis.snapshot, read_manifest(store, job.study, analysis.snapshot)["digest"]
    # The files are verified first, because an error while MLflow is open would be blamed on MLflow.
    for folder in trained.folders.values():
        Artifact.open(store, folder).verified()

    def model_of(aspect: str) -> Candidate | None:
        if aspect not in trained.folders:
            return None
        held_out = Artifact.open(store, trained.folders[aspect]).path(HELD_OUT)
        return Candidate(
            trained.files(aspect), held_out, trained.held_out(aspect)["squared_error"].mean() ** 0.5
        )

    def decision(effect: Effect, champion: Champion | None) -> Decision:
        return decide(effect, snapshot, trained.held_out(effect.aspect), champion)

    return log_analysis(
        analysis,
        {name: reported.path(name) for name in FILES},
        store.local(MLFLOW),
        trial=entry["trial"],
        data=DataSet(store.url(job.paths.manifest(snapshot)), digest),
        model_of=model_of,
        decide=decision if entry["contends"] else None,
    )
