"""Parses the DAG folder as Airflow does and writes what it found. A script, to keep Airflow out of pytest."""

import json
import sys
from pathlib import Path

from airflow.dag_processing.dagbag import DagBag
from airflow.serialization.serialized_objects import DagSerialization


def describe(dag):
    DagSerialization.to_dict(dag)
    tasks = {
        task.task_id: {
            "upstream": sorted(task.upstream_task_ids),
            "mapped": task.is_mapped,
            "pool": task.pool,
            "note": task.doc_md,
            "seconds": task.execution_timeout.total_seconds(),
            "links": [link.name for link in task.operator_extra_links],
            "retries": task.retries,
            "template_fields": list(task.template_fields),
        }
        for task in dag.tasks
    }
    names = ("schedule", "catchup", "max_active_runs", "max_active_tasks", "description", "doc_md")
    form = {name: dag.params.get_param(name).dump() for name in dag.params}
    more = {"tags": sorted(dag.tags), "tasks": tasks, "form": form}
    return {name: getattr(dag, name) for name in names} | more


before = set(sys.modules)
bag = DagBag()
found = {
    "imported": sorted({name.partition(".")[0] for name in set(sys.modules) - before}),
    "errors": bag.import_errors,
    "dags": {name: describe(dag) for name, dag in bag.dags.items()},
}
Path(sys.argv[1]).write_text(json.dumps(found))
