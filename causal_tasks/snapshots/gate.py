"""Puts a snapshot through the quality gate. The verdict is stored, so the checks run only once."""

import hashlib
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import asdict
from typing import Any, Literal

import pandas as pd
import pyarrow as pa

from causal_tasks.bundle import PACKAGE
from causal_tasks.errors import Damaged, GateFailed
from causal_tasks.home.manifests import Snapshot, read_manifest, snapshot_ids, snapshot_of
from causal_tasks.home.paths import Paths
from causal_tasks.quality.change import (
    CHECKED,
    MIN_REVIEWS,
    OUTLINED,
    Measure,
    measure_change,
    new_in,
    outline,
)
from causal_tasks.results.gate import Gate, GateCheck
from causal_tasks.snapshots.reviews import load_held, load_quarantine, load_reviews, stored_reviews
from causal_tasks.store import Store, checksum, document
from causal_tasks.study import Study

Status = Literal["passed", "accepted", "failed"]


def validate(study: Study, store: Store, snapshot: Snapshot, accept: bool = False) -> Gate:
    """The gate's checks. Raises GateFailed if any failed, unless it is a change and that is accepted."""
    key = _key(study, snapshot, f"-{_rules(study, snapshot)}.json")
    page = key.removesuffix("json") + "html"
    stored = _recorded(store, key)
    if not (stored and store.exists(page) and stored["page"] == checksum(store.read(page))):
        stored = _run(study, store, snapshot, page)
        store.write(key, document(stored))
        pa.default_memory_pool().release_unused()
    checks = tuple(GateCheck(**check) for check in stored["checks"])
    failed = [check for check in checks if not check.passed]
    waivable = all(check.waivable for check in failed)
    if accept and failed and waivable:
        store.write(
            _key(study, snapshot, ".accepted.json"), document({"checks": [each.name for each in failed]})
        )
    accepted = bool(failed) and {check.name for check in failed} <= _accepted(study, store, snapshot)
    gate = Gate(checks, stored["baseline"], store.url(page), accepted)
    status = "accepted" if gate.accepted else "passed" if gate.passed else "failed"
    verdict = {"status": status, "pool": stored["pool"] if status == "passed" else None}
    if _recorded(store, _key(study, snapshot, ".status.json")) != verdict:
        store.write(_key(study, snapshot, ".status.json"), document(verdict))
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
    return _recorded(store, _key(study, snapshot, ".status.json")).get("status")


def _recorded(store: Store, key: str) -> dict[str, Any]:
    """Empty if the record is absent or damaged, since the gate can judge again."""
    with suppress(FileNotFoundError, Damaged):
        return store.read_json(key)
    return {}


def _key(study: Study, snapshot: Snapshot, ending: str) -> str:
    return f"{Paths(study.name).gates}/{snapshot.id}{ending}"


def _accepted(study: Study, store: Store, snapshot: Snapshot) -> set[str]:
    return set(_recorded(store, _key(study, snapshot, ".accepted.json")).get("checks", []))


def _rules(study: Study, snapshot: Snapshot) -> str:
    settings = study.model_dump_json(include={"quality", "languages"})
    digest = hashlib.sha256(f"{settings}{snapshot.digest}".encode())
    for path in sorted((PACKAGE / "quality").glob("*.py")):
        digest.update(path.read_bytes())
    return digest.hexdigest()[:12]


def _last_good(study: Study, store: Store, snapshot: Snapshot) -> Snapshot | None:
    for earlier in reversed(snapshot_ids(store, study)):
        if earlier < snapshot.id:
            found = snapshot_of(read_manifest(store, study, earlier))
            if gate_status(study, store, found) in ("passed", "accepted"):
                return found
    return None


def _change(
    study: Study, store: Store, snapshot: Snapshot, reviews: pd.DataFrame, good: Snapshot
) -> tuple[list[Measure], str | None]:
    """The measures against `good`, and the snapshot since which too few reviews have come to be judged."""
    manifest = read_manifest(store, study, snapshot.id)
    wide = [source["key"] for source in manifest["sources"].values() if source["scale"][1] > 5]
    held = load_held(store, study, manifest)

    def outlined(id: str) -> pd.DataFrame:
        earlier = read_manifest(store, study, id)
        rows = stored_reviews(store, study, earlier, OUTLINED if held is None else ["review_id", *OUTLINED])
        # Reviews that have since been held aside are not lost.
        rows = rows if held is None else rows[~rows["review_id"].isin(held["review_id"])]
        return outline(rows, snapshot_of(earlier).scale, study.languages, wide)

    now, since = (
        outline(reviews, snapshot.scale, study.languages, wide),
        _recorded(store, _key(study, good, ".status.json")).get("pool"),
    )
    try:
        before = outlined(good.id)
    except Damaged as error:
        seen = (
            f"The last good snapshot cannot be compared with this one: {str(error).partition(' Restore')[0]}"
        )
        return [] if good.digest == snapshot.digest else [Measure("comparable", 0, 1, 1, seen)], None
    pool = None
    if since and len(new_in(now, before)) < MIN_REVIEWS:
        with suppress(FileNotFoundError, Damaged):
            pool = outlined(since)
    is_few = len(new_in(now, before if pool is None else pool)) < MIN_REVIEWS
    return list(measure_change(now, before, pool)), (good.id if pool is None else since) if is_few else None


def _run(study: Study, store: Store, snapshot: Snapshot, page_key: str) -> dict[str, Any]:
    manifest, good = read_manifest(store, study, snapshot.id), _last_good(study, store, snapshot)
    with ThreadPoolExecutor(1) as worker:
        # Great Expectations is slow to import, so the reviews are read on another thread meanwhile.
        reviews = worker.submit(stored_reviews, store, study, manifest, CHECKED)
        change = worker.submit(
            lambda: _change(study, store, snapshot, reviews.result(), good) if good else ([], None)
        )
        from causal_tasks.quality.gate import run_gate

    measures, pool = change.result()
    checks, page = run_gate(
        study,
        reviews.result(),
        load_quarantine(store, study, snapshot),
        snapshot.scale,
        measures,
        manifest["accepted"],
        load_reviews(store, study, snapshot) if study.quality.expectations else None,
    )
    store.write(page_key, page.encode())
    found = {"checks": [asdict(check) for check in checks], "baseline": good and good.id}
    return found | {"pool": pool, "page": checksum(page.encode())}
