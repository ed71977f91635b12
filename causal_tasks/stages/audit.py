"""Stage: audit a study, and keep the result for the verdicts of later runs."""

import logging
from dataclasses import asdict
from datetime import UTC, datetime

import numpy as np

from causal_tasks.audit import plantings
from causal_tasks.audit.checks import placebo_check, planted_check, recovery
from causal_tasks.audit.variations import variation_checks
from causal_tasks.home.artifacts import Output
from causal_tasks.results.audit import Audit
from causal_tasks.stages.audited import AUDIT, audit_key
from causal_tasks.stages.job import Job
from causal_tasks.stages.label import label, load_labelled
from causal_tasks.stages.refit import for_refits
from causal_tasks.store import document

DRAWS = 10
_PLANTINGS = {
    "planted_effect": plantings.planted_effects,
    "planted_text": plantings.planted_texts,
    "marked_placebo": plantings.marked_placebos,
    "appended_placebo": plantings.appended_placebos,
}

log = logging.getLogger(__name__)


def audit(job: Job, draws: int = DRAWS) -> Audit:
    def compute() -> Output:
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
            by_aspect[aspect.name] = variation_checks(job, data, index)
        today = datetime.now(UTC).date().isoformat()
        return Output(asdict(Audit(today, job.snapshot.id, subset.units, recoveries, shared, by_aspect)))

    found = job.stored("audit", [label(job).key, audit_key(job), draws], compute).summary
    job.store.write(audit_key(job), document(found))
    return AUDIT.validate_python(found)
