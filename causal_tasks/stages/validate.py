"""A snapshot through the quality gate, once: the verdict is stored, whichever way it goes."""

import hashlib
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from typing import Literal

import pandas as pd
import pyarrow as pa

from causal_tasks.bundle import PACKAGE
from causal_tasks.errors import GateFailed
from causal_tasks.quality.change import CHECKED, OUTLINED, outline
from causal_tasks.quality.results import Check, Gate
from causal_tasks.stages import snapshots
from causal_tasks.stages.snapshots import Snapshot
from causal_tasks.store import Store, document
from causal_tasks.study import Study

Status = Literal["passed", "accepted", "failed"]


def validate(study: Study, store: Store, snapshot: Snapshot, accept: bool = False) -> Gate:
    """The gate's checks. Raises GateFailed if any failed, unless it is a change and that is accepted."""
    key = _key(study, snapshot, f"-{_rules(study)}.json")
    if not store.exists(key):
        _run(study, store, snapshot, key)
        pa.default_memory_pool().release_unused()
    stored = store.read_json(key)
    checks = tuple(Check(**check) for check in stored["checks"])
    failed = [check for check in checks if not check.passed]
    waivable = all(check.waivable for check in failed)
    if accept and failed and waivable:
        store.write(
            _key(study, snapshot, ".accepted.json"), document({"checks": [each.name for each in failed]})
        )
    accepted = bool(failed) and {check.name for check in failed} <= _accepted(study, store, snapshot)
    gate = Gate(checks, stored["baseline"], store.url(key.removesuffix("json") + "html"), accepted)
    status = "accepted" if gate.accepted else "passed" if gate.passed else "failed"
    if gate_status(study, store, snapshot) != status:
        store.write(_key(study, snapshot, ".status.json"), document({"status": status}))
    if not gate.passed:
        against = f", against snapshot {gate.baseline}" if gate.baseline and waivable else ""
        remedy = (
            " If the source is at fault, fix it and run again. If the change is real, accept it: "
            f"whystars validate STUDY --snapshot {snapshot.id} --accept, or accept=True in Python."
        )
        causes = " ".join(check.sentence for check in failed)
        raise GateFailed(
            f"Snapshot {snapshot.id} of '{study.name}' failed the quality gate{against}. "
            f"{causes}{remedy if waivable else ''} Data Docs: {gate.docs}"
        )
    return gate


def gate_status(study: Study, store: Store, snapshot: Snapshot) -> Status | None:
    """How the gate last judged the snapshot, or None if it has not."""
    key = _key(study, snapshot, ".status.json")
    return store.read_json(key)["status"] if store.exists(key) else None


def _key(study: Study, snapshot: Snapshot, ending: str) -> str:
    return snapshots.study_key(study, f"gates/{snapshot.id}{ending}")


def _accepted(study: Study, store: Store, snapshot: Snapshot) -> set[str]:
    key = _key(study, snapshot, ".accepted.json")
    return set(store.read_json(key)["checks"]) if store.exists(key) else set()


def _rules(study: Study) -> str:
    digest = hashlib.sha256(study.model_dump_json(include={"quality", "languages"}).encode())
    for path in sorted((PACKAGE / "quality").glob("*.py")):
        digest.update(path.read_bytes())
    return digest.hexdigest()[:12]


def _last_good(study: Study, store: Store, snapshot: Snapshot) -> Snapshot | None:
    for earlier in reversed(snapshots.snapshot_ids(store, study)):
        if earlier < snapshot.id:
            found = snapshots.find_snapshot(store, study, earlier)
            if gate_status(study, store, found) in ("passed", "accepted"):
                return found
    return None


def _outline(study: Study, store: Store, snapshot: Snapshot) -> pd.DataFrame:
    manifest = snapshots.read_manifest(store, study, snapshot.id)
    return outline(
        snapshots.stored_reviews(store, study, manifest, OUTLINED), snapshot.scale, study.languages
    )


def _run(study: Study, store: Store, snapshot: Snapshot, key: str) -> None:
    manifest, good = snapshots.read_manifest(store, study, snapshot.id), _last_good(study, store, snapshot)
    with ThreadPoolExecutor(1) as pool:
        # Great Expectations takes as long to import as a million reviews take to read.
        reviews = pool.submit(snapshots.stored_reviews, store, study, manifest, CHECKED)
        before = pool.submit(_outline, study, store, good) if good else None
        from causal_tasks.quality.gate import run_gate

    checks, page = run_gate(
        study,
        reviews.result(),
        snapshots.load_quarantine(store, study, snapshot),
        snapshot.scale,
        before.result() if before else None,
        manifest["accepted"],
        snapshots.load_reviews(store, study, snapshot) if study.quality.expectations else None,
    )
    store.write(key.removesuffix("json") + "html", page.encode())
    store.write(key, document({"checks": [asdict(check) for check in checks], "baseline": good and good.id}))
