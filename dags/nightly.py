"""A nightly DAG and an audit for each study that WHYSTARS_STUDIES names. docs/airflow.md has the settings."""

import os
from datetime import timedelta
from typing import Any

from airflow.sdk import DAG, Asset, chain
from whystars_form import trigger_form
from whystars_operator import (
    AlertsOperator,
    IngestOperator,
    PlanOperator,
    ResultOperator,
    SnapshotOperator,
    StageOperator,
    described,
)
from whystars_prune import PruneOperator
from whystars_studies import AUDIT, Listing, find_studies, results_home, studies_place

from causal_tasks.stages.graph import STAGES, Stage
from causal_tasks.web.settings import parallel_tasks

HOME = results_home()
SHARED: dict[str, Any] = {
    "catchup": False,
    "max_active_runs": 1,
    "max_active_tasks": parallel_tasks(),
    "default_args": {
        "retries": int(os.environ.get("WHYSTARS_RETRIES") or 2),
        "retry_delay": timedelta(seconds=float(os.environ.get("WHYSTARS_RETRY_SECONDS") or 300)),
    },
}
OPERATORS = {
    "plan": PlanOperator,
    "report": ResultOperator,
    "publish": ResultOperator,
    "alerts": AlertsOperator,
}
# These follow a night with nothing new too, to catch up with whatever an earlier night could not deliver.
EVERY_NIGHT = ("publish", "alerts")
# Two tasks belong to Airflow alone, and are no stages.
SNAPSHOT = Stage(
    "snapshot",
    "Update the snapshot asset, if a new snapshot has passed the gate",
    hours=0.25,
    remedy="check that the home can be written to, and clear the task. The results do not wait for it.",
)
PRUNE = Stage(
    "prune",
    "Delete the work that no kept snapshot needs, after a failed night too",
    hours=2,
    remedy="the log names the setting or file at fault. No result needs it, and the next night tries again.",
)
IF_IT_FAILS = """

**If a task fails,** its log ends with the cause, and its own note says what to do. The last results stay
published. After fixing reviews or the study file, trigger a new run; otherwise clear the task. Finished work
is reused.
"""


def once(stage: Stage, operator: type[StageOperator] = StageOperator, **more: Any) -> StageOperator:
    return operator(home=HOME, **described(stage), **more)


def lay_out(ingest: StageOperator) -> dict[str, Any]:
    """A task for each nightly stage. Those that need torch are mapped, so that pods can share them."""
    tasks: dict[str, Any] = {"ingest": ingest}
    free: list[StageOperator] = []
    givers: dict[str, StageOperator] = {}

    def mapped(stage: Stage, over: str, task_id: str | None = None) -> Any:
        if over not in givers:
            givers[over] = free.pop(0)
            givers[over].returns = over
        own = described(stage, task_id) | {"home": HOME, "map_index_template": "{{ task.share }}", **rule}
        return StageOperator.partial(**own).expand_kwargs(givers[over].output)

    for stage in (each for each in STAGES.values() if each.needs and each.runs != "on request"):
        # A mapped task with nothing to do is skipped, and must not take the tasks after it along.
        rule = {"trigger_rule": "none_failed" if stage.name in EVERY_NIGHT else "none_failed_min_one_success"}
        # `plan` comes after `split`, and a success there must not hide that it found nothing to do.
        before = [tasks[name] for name in (["plan"] if "plan" in stage.needs else stage.needs)]
        if stage.by_aspect and stage.torch:
            task = mapped(stage, "folds" if stage.in_parts else "aspects")
        else:
            if stage.in_parts:
                before.append(mapped(stage, "shards", f"{stage.name}_shard"))
            task = once(stage, OPERATORS.get(stage.name, StageOperator), **rule)
            if stage.name == "plan" or ("plan" in tasks and stage.name not in OPERATORS):
                free.append(task)
        task.set_upstream(before)
        tasks[stage.name] = task
    return tasks


def nightly(study: Listing) -> None:
    with DAG(
        f"whystars_{study.name}",
        description=study.problem or "What moves the rating, re-estimated from the latest reviews",
        doc_md="Estimates each aspect's effect on the rating, and publishes the report." + IF_IT_FAILS,
        tags={"whystars", "broken"} if study.problem else {"whystars"},
        schedule=study.schedule,
        params=trigger_form(study.aspects),
        **SHARED,
    ):
        tasks = lay_out(once(STAGES["ingest"], IngestOperator, study=str(study.path), problem=study.problem))
        ends = [task for task in tasks.values() if not task.downstream_task_ids]
        # A teardown runs however the night ended, and has no say in the run's state.
        once(PRUNE, PruneOperator, study=study.name).as_teardown().set_upstream(ends)
        asset = Asset(f"whystars_{study.name}_snapshot")
        once(SNAPSHOT, SnapshotOperator, outlets=[asset]).set_upstream(tasks["validate"])


def audit(study: Listing) -> None:
    with DAG(
        f"whystars_{study.name}{AUDIT}",
        description="Whether the study's settings recover effects planted in its own reviews",
        doc_md="Audits the latest good snapshot. Later verdicts include its checks." + IF_IT_FAILS,
        tags={"whystars", "audit"},
        schedule=None,
        params=trigger_form(study.aspects, publishes=False),
        **SHARED,
    ):
        ingest = once(STAGES["ingest"], IngestOperator, study=str(study.path), publishes=False)
        chain(ingest, once(STAGES["validate"]), once(STAGES["audit"]))


for study in find_studies(studies_place()):
    nightly(study)
    if not study.problem:
        audit(study)
