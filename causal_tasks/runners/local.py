"""The whole job in one process."""

import logging
from dataclasses import replace
from datetime import date
from itertools import groupby

import pandas as pd

from causal_tasks.home.reports import analysis_of
from causal_tasks.results.analysis import Analysis
from causal_tasks.runners.single import run_on
from causal_tasks.runners.threads import bring_up
from causal_tasks.snapshots.choice import find_snapshot
from causal_tasks.snapshots.ingest import ingest
from causal_tasks.stages.graph import STAGES
from causal_tasks.stages.job import Job, Request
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
    request = Request(accept=accept)
    stages = [stage for stage in STAGES.values() if stage.needs and stage.runs == "always"]
    for stored, run_of in groupby(stages, lambda stage: stage.stored):
        if stored:
            bring_up(job, run_of)
            continue
        for stage in run_of:
            try:
                run_on(job, stage.name, request)
            except TrackingUnavailable as error:
                log.warning("Warning: %s", error)
    return replace(analysis_of(job.artifact("report")), encoded=run_on(job, "encode", request)["encoded"])
