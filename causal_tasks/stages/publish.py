"""Stage: make a result the study's current one, and log it to MLflow.

A result joins a queue in the home before MLflow is tried, and leaves it once logged, so none is lost.
"""

import time
from contextlib import suppress
from typing import Any

from causal_tasks.errors import Damaged
from causal_tasks.home import history
from causal_tasks.home.artifacts import MANIFEST, Artifact
from causal_tasks.home.manifests import manifest_key, read_manifest
from causal_tasks.home.parts import study_key
from causal_tasks.home.reports import POINTER
from causal_tasks.home.trained import HELD_OUT, Trained, models
from causal_tasks.results.analysis import Analysis
from causal_tasks.results.effect import Effect
from causal_tasks.stages.job import Job
from causal_tasks.stages.report import FILES, analysis_of, report
from causal_tasks.store import Store, document
from causal_tasks.study import Study
from causal_tasks.tracking import Champion, DataSet, Decision, Model, log_analysis, page_of
from causal_tasks.tracking.champion import decide

QUEUE = "unlogged"


def publish(job: Job, trial: bool = False) -> dict[str, Any]:
    """Gives `mlflow_run`, `mlflow_url` and `report`, or raises TrackingUnavailable with the rest done.

    A trial, or a snapshot earlier than the published one, moves neither the pointer nor a champion.
    """
    study, store, reported = job.study, job.store, report(job)
    contends = not trial and _may_publish(job)
    own = {"models": models(job).folder, "trial": trial, "contends": contends}
    # The queue comes first: a result that looks published is never run again.
    if own not in queued(store, study).values():
        store.write(study_key(study, f"{QUEUE}/{time.time_ns()}-{reported.key}.json"), document(own))
    if not trial:
        history.record(job, reported.summary)
        pointer = document({"snapshot": job.snapshot.id, "folder": reported.folder})
        store.write_if(study_key(study, POINTER), pointer, lambda: _may_publish(job))
    run, failure = None, None
    for key in store.keys(study_key(study, QUEUE)):
        try:
            if (entry := _entry(store, key)) == own:
                run = _log(store, study, entry)
            elif entry and store.exists(f"{entry['models']}/{MANIFEST}"):
                _log(store, study, entry)
        except Damaged as error:
            # Another night's damage is told once, and holds up no later result.
            failure = failure if key.endswith(f"-{reported.key}.json") else error
        store.delete([key])
    # Another process may have taken it from the queue.
    run = run or _log(store, study, own)
    if failure:
        raise Damaged(
            "The result is published and logged, but MLflow lacks an earlier one until you run `whystars "
            f"publish STUDY --snapshot ID` for it. {failure}"
        )
    url = page_of(study.name, run, store.local("mlflow"))
    return {"mlflow_run": run, "mlflow_url": url, "report": reported.url(FILES[0])}


def _may_publish(job: Job) -> bool:
    """Whether no later snapshot is published. If the pointer is damaged, the history tells."""
    try:
        last = (pointer_of(job.store, job.study) or {}).get("snapshot", "")
    except Damaged:
        last = history.last_published(job)
    return bool(last <= job.snapshot.id)


def queued(store: Store, study: Study) -> dict[str, dict[str, Any]]:
    """The intact entries for results that MLflow still lacks, oldest first, by their keys in the store."""
    entries = {}
    for key in store.keys(study_key(study, QUEUE)):
        with suppress(Damaged):
            if entry := _entry(store, key):
                entries[key] = entry
    return entries


def _entry(store: Store, key: str) -> dict[str, Any] | None:
    with suppress(FileNotFoundError):  # Another process has just logged it.
        return store.read_json(key)
    return None


def _log(store: Store, study: Study, entry: dict[str, Any]) -> str:
    folders = Artifact.open(store, entry["models"]).summary
    reported, trained = Artifact.open(store, folders["report"]), Trained(store, folders["trained"])
    analysis = analysis_of(reported)
    snapshot = analysis.snapshot
    # Now, since a file that fails while MLflow is open would pass for MLflow's own failure.
    for folder in trained.folders.values():
        Artifact.open(store, folder).verified()

    def model_of(aspect: str) -> Model | None:
        if aspect not in trained.folders:
            return None
        held_out = Artifact.open(store, trained.folders[aspect]).path(HELD_OUT)
        return Model(trained.files(aspect), held_out, trained.held_out(aspect)["squared_error"].mean() ** 0.5)

    def decision(effect: Effect, champion: Champion | None) -> Decision:
        return decide(effect, snapshot, trained.held_out(effect.aspect), champion)

    return log_analysis(
        analysis,
        {name: reported.path(name) for name in FILES},
        store.local("mlflow"),
        trial=entry["trial"],
        data=DataSet(
            store.url(manifest_key(study, snapshot)), read_manifest(store, study, snapshot)["digest"]
        ),
        model_of=model_of,
        decide=decision if entry["contends"] else None,
    )


def published(store: Store, study: Study) -> Analysis | None:
    pointer = pointer_of(store, study)
    return analysis_of(Artifact.open(store, pointer["folder"])) if pointer else None


def pointer_of(store: Store, study: Study) -> dict[str, Any] | None:
    """The published result's `snapshot`, and the `folder` of its report."""
    pointer = study_key(study, POINTER)
    return store.read_json(pointer) if store.exists(pointer) else None
