"""The whole job in one process."""

import logging
from dataclasses import replace
from datetime import date

import pandas as pd

from causal_tasks.results.analysis import Analysis
from causal_tasks.runners.threads import estimate_all
from causal_tasks.snapshots.choice import find_snapshot
from causal_tasks.snapshots.gate import validate
from causal_tasks.snapshots.ingest import ingest
from causal_tasks.stages.encode import encoded_counts
from causal_tasks.stages.job import Job
from causal_tasks.stages.label import aspects_of, chosen_pack, label
from causal_tasks.stages.publish import publish
from causal_tasks.stages.report import analysis_of, report
from causal_tasks.store import Store
from causal_tasks.study import Study
from causal_tasks.tracking import TrackingUnavailable

log = logging.getLogger(__name__)


def open_job(study: Study, store: Store, frame: pd.DataFrame | None = None, as_of: date | None = None) -> Job:
    """Ingest first. With `as_of`, no source is read: the snapshot is the last one ingested by that day."""
    if as_of is not None:
        return Job(study, store, find_snapshot(store, study, as_of=as_of))
    read = ingest(study, store, frame)
    counts = (read.read, read.accepted, read.duplicates, read.quarantined)
    log.info("Read %d rows: %d accepted, %d duplicates, %d quarantined", *counts)
    for note in read.notes:
        log.info("%s", note)
    return Job(study, store, read.snapshot)


def run(
    study: Study,
    store: Store,
    frame: pd.DataFrame | None = None,
    as_of: date | None = None,
    accept: bool = False,
) -> Analysis:
    job = open_job(study, store, frame, as_of)
    validate(study, store, job.snapshot, accept)
    encoded = encoded_counts(job)
    log.info(
        "Snapshot %s has %d distinct clauses; encoded %d",
        job.snapshot.id,
        encoded["sentences"],
        encoded["encoded"],
    )
    if pack := chosen_pack(job):
        log.info("No aspects were given, so using the '%s' pack", pack)
    label(job)
    log.info("Estimating %s", ", ".join(repr(aspect.name) for aspect in aspects_of(job)))
    estimate_all(job)
    log.info("Explaining and reporting")
    try:
        publish(job)
    except TrackingUnavailable as error:
        log.warning("Warning: %s", error)
    return replace(analysis_of(report(job)), encoded=encoded["encoded"])
