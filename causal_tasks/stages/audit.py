"""Stage: audit a study, and keep the result for the verdicts of later runs."""

import logging
from dataclasses import asdict
from datetime import UTC, datetime
from typing import Any

import numpy as np

from causal_tasks.audit import plantings
from causal_tasks.audit.checks import placebo_check, planted_check, recovery
from causal_tasks.audit.variations import variation_checks
from causal_tasks.fitting.refits import for_refits
from causal_tasks.home.artifacts import Output
from causal_tasks.results.audit import Audit
from causal_tasks.stages.cohort import study_for
from causal_tasks.stages.encode import load_vectors
from causal_tasks.stages.job import Job, Request
from causal_tasks.stages.label import load_labelled
from causal_tasks.store import document

DRAWS = 10
_PLANTINGS = {
    "planted_effect": plantings.planted_effects,
    "planted_text": plantings.planted_texts,
    "marked_placebo": plantings.marked_placebos,
    "appended_placebo": plantings.appended_placebos,
}

log = logging.getLogger(__name__)


def run(job: Job, request: Request) -> dict[str, Any]:
    return asdict(audit(job))


def audit(job: Job, draws: int = DRAWS) -> Audit:
    code = job.code("audit", "_audit")
    inputs = [job.artifact("label").key, job.settings_of("audit"), job.versions(code), draws]
    found = job.stored("audit", inputs, lambda: Output(_audit(job.within("audit"), draws)))
    job.store.write(job.paths.audit(job.line), document(found.summary))
    return found.result(Audit)


def _audit(job: Job, draws: int) -> Audit:
    data, random = load_labelled(job), np.random.default_rng(job.study.seed)
    subset = plantings.subset_of(data, for_refits(job.study), job.store)
    recoveries = {}
    for name, plant in _PLANTINGS.items():
        log.info("Auditing: %d draws of the %s", draws, name.replace("_", " "))
        recoveries[name] = recovery(list(plant(subset, draws, random)))
    spread = float(subset.reviews.groupby("unit")["rating"].mean().std())
    shared = [
        placebo_check(name, found, spread) if name.endswith("placebo") else planted_check(name, found)
        for name, found in recoveries.items()
    ]
    by_aspect = {}
    for index, aspect in enumerate(data.aspects):
        log.info("Auditing %r", aspect.name)
        study = for_refits(study_for(job, aspect.name))
        by_aspect[aspect.name] = variation_checks(data, load_vectors(job), index, study)
    today, code = datetime.now(UTC).date().isoformat(), job.code("audit", "_audit")
    return Audit(today, job.snapshot.id, subset.units, recoveries, shared, by_aspect, code.digest)
