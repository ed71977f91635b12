"""What a run's first task fixes for all the others: the study, the snapshot, and whether it is a trial."""

import secrets
from collections.abc import Mapping
from datetime import UTC, date, datetime
from typing import Any

from whystars_form import OVERRIDES, day_of, given, overridden

from causal_tasks.runners.orders import Order
from causal_tasks.store import Store
from causal_tasks.study import Study


def open_run(
    study: Study, store: Store, form: Mapping[str, Any], backfill: date | None = None, publishes: bool = True
) -> tuple[Order, dict[str, Any]]:
    """The order that later tasks vary, and what was ingested.

    A trial reads the sources only when there is no snapshot yet, and then as the study file says: its
    overrides must not shape the snapshots that the nights build on.
    """
    from causal_tasks.home.manifests import snapshot_ids
    from causal_tasks.runners.single import run_stage
    from causal_tasks.snapshots.choice import find_snapshot

    answers = given(form)
    fixed, as_of, accept = (
        overridden(study, answers),
        day_of(answers) or backfill,
        answers.get("accept", False),
    )
    if answers.get("force"):
        fixed = fixed.model_copy(update={"revision": secrets.token_hex(8)})
    trial = not publishes or as_of is not None or any(name in answers for name in OVERRIDES)
    if as_of is None and not (trial and snapshot_ids(store, study)):
        read = run_stage("ingest", study, store)
    else:
        # With a date, snapshots that failed the gate are passed over, and `accept` is meant for one of those.
        as_of = as_of or (None if accept else datetime.now(UTC).date())
        read = {"snapshot": find_snapshot(store, study, as_of=as_of).id}
    return Order(stage="ingest", study=fixed, snapshot=read["snapshot"], accept=accept, trial=trial), read
