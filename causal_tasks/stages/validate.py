"""A snapshot through the quality gate, once: the verdict is stored, whichever way it goes."""

import hashlib
from dataclasses import asdict

from causal_tasks.bundle import PACKAGE
from causal_tasks.errors import InputError
from causal_tasks.quality.results import Check, Gate
from causal_tasks.stages.snapshots import Snapshot, load_quarantine, load_reviews, study_key
from causal_tasks.store import Store, document
from causal_tasks.study import Study


def validate(study: Study, store: Store, snapshot: Snapshot) -> Gate:
    """The gate's checks. Raises InputError if any failed."""
    rules = hashlib.sha256((PACKAGE / "quality" / "gate.py").read_bytes()).hexdigest()[:12]
    key = study_key(study, f"gates/{snapshot.id}-{rules}.json")
    if not store.exists(key):
        from causal_tasks.quality.gate import run_gate

        reviews, quarantined = load_reviews(store, study, snapshot), load_quarantine(store, study, snapshot)
        store.write(key, document(asdict(run_gate(reviews, quarantined, snapshot.scale))))
    gate = Gate(tuple(Check(**check) for check in store.read_json(key)["checks"]))
    if not gate.passed:
        failures = " ".join(check.sentence for check in gate.checks if not check.passed)
        raise InputError(f"Snapshot {snapshot.id} of '{study.name}' failed the quality gate. {failures}")
    return gate
