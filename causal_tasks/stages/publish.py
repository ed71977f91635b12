"""Stage: make a result the study's current one, and log it to MLflow.

A result joins a queue in the home before MLflow is tried, and leaves it once logged, so none is lost.
"""

import time
from contextlib import suppress
from typing import Any

from causal_tasks.effects.results import Analysis, Effect
from causal_tasks.stages import history
from causal_tasks.stages.champion import decide
from causal_tasks.stages.job import MANIFEST, Artifact, Job
from causal_tasks.stages.models import HELD_OUT, Trained, models
from causal_tasks.stages.report import FILES, analysis_of, report
from causal_tasks.stages.results import POINTER
from causal_tasks.stages.snapshots import manifest_key, read_manifest, study_key
from causal_tasks.store import Store, document
from causal_tasks.study import Study
from causal_tasks.tracking import Champion, DataSet, Decision, Model, log_analysis, page_of

_QUEUE = "unlogged"


def publish(job: Job, trial: bool = False) -> dict[str, Any]:
    """Gives `mlflow_run`, `mlflow_url` and `report`, or raises TrackingUnavailable with the rest done.

    A trial, or a snapshot earlier than the published one, moves neither the pointer nor a champion.
    """
    study, store, reported = job.study, job.store, report(job)
    current = pointer_of(store, study)
    contends = not trial and (current is None or current["snapshot"] <= job.snapshot.id)
    own = {"models": models(job).folder, "trial": trial, "contends": contends}
    # The queue comes first: a result that looks published is never run again.
    if own not in queued(store, study).values():
        store.write(study_key(study, f"{_QUEUE}/{time.time_ns()}-{reported.key}.json"), document(own))
    if not trial:
        history.record(job, analysis_of(reported))
        pointer = study_key(study, POINTER)
        store.write_if(
            pointer,
            document({"snapshot": job.snapshot.id, "folder": reported.folder}),
            lambda: store.read_json(pointer)["snapshot"] <= job.snapshot.id,
        )
    run = None
    for key, entry in queued(store, study).items():
        if entry == own:
            run = _log(store, study, entry)
        elif store.exists(f"{entry['models']}/{MANIFEST}"):
            _log(store, study, entry)
        store.delete([key])
    # Another process may have taken it from the queue.
    run = run or _log(store, study, own)
    url = page_of(study.name, run, store.local("mlflow"))
    return {"mlflow_run": run, "mlflow_url": url, "report": reported.url(FILES[0])}


def queued(store: Store, study: Study) -> dict[str, dict[str, Any]]:
    """The results that MLflow still lacks, oldest first, by their keys in the store."""
    entries = {}
    for key in store.keys(study_key(study, _QUEUE)):
        with suppress(FileNotFoundError):  # Another process has just logged it.
            entries[key] = store.read_json(key)
    return entries


def _log(store: Store, study: Study, entry: dict[str, Any]) -> str:
    folders = Artifact.open(store, entry["models"]).summary
    reported, trained = Artifact.open(store, folders["report"]), Trained(store, folders["trained"])
    analysis = analysis_of(reported)
    snapshot = analysis.snapshot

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
