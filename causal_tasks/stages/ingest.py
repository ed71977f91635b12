"""Stage: read the sources into a snapshot. It alone has no job, since a job needs its snapshot."""

from typing import Any

from causal_tasks.snapshots.ingest import ingest
from causal_tasks.store import Store
from causal_tasks.study import Study


def run(study: Study, store: Store) -> dict[str, Any]:
    read = ingest(study, store)
    return vars(read) | {"snapshot": read.snapshot.id}
