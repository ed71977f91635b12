"""A nightly DAG for each study that WHYSTARS_STUDIES names. docs/airflow.md lists the settings."""

import os
from datetime import timedelta
from pathlib import Path
from typing import Any

from airflow.sdk import DAG, chain
from whystars_operator import StageOperator
from whystars_studies import Listing, find_studies

AIRFLOW_HOME = Path(os.environ.get("AIRFLOW_HOME", "~/airflow"))
STUDIES = Path(os.environ.get("WHYSTARS_STUDIES") or AIRFLOW_HOME / "studies")
HOME = os.environ.get("WHYSTARS_HOME") or str(AIRFLOW_HOME / "whystars")
# One stage can keep every core busy, so more at once only helps on a large machine.
PARALLEL_TASKS = int(os.environ.get("WHYSTARS_PARALLEL_TASKS") or 1)

NOTE = """
Estimates each aspect's effect on the rating from the study's latest reviews, and publishes the report.

**If a task fails,** its log ends with the cause and the remedy. Last night's results stay published. After
fixing reviews or the study file, trigger a new run; otherwise clear the task. Finished work is reused.
"""


def nightly(study: Listing) -> DAG:
    with DAG(
        f"whystars_{study.name}",
        description=study.problem or "What moves the rating, re-estimated from the latest reviews",
        doc_md=NOTE,
        tags={"whystars", "broken"} if study.problem else {"whystars"},
        schedule=study.schedule,
        catchup=False,
        max_active_runs=1,
        max_active_tasks=PARALLEL_TASKS,
        default_args={"retries": 2, "retry_delay": timedelta(minutes=5)},
    ) as dag:
        where: dict[str, Any] = {"study": str(study.path), "home": HOME}
        ingest = StageOperator(
            task_id="ingest", stage="ingest", returns="snapshot", problem=study.problem, **where
        )
        where["snapshot"] = ingest.output

        def once(stage: str, returns: str | None = None) -> StageOperator:
            return StageOperator(task_id=stage, stage=stage, returns=returns, **where)

        label = once("label", returns="aspects")
        for_each_aspect = [
            StageOperator.partial(
                task_id=stage, stage=stage, map_index_template="{{ task.aspect }}", **where
            ).expand(aspect=label.output)
            for stage in ("train", "refit", "estimate", "explain")
        ]
        chain(
            ingest, once("validate"), once("encode"), label, *for_each_aspect, once("report"), once("publish")
        )
    return dag


for study in find_studies(STUDIES):
    nightly(study)
