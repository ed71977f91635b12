"""A nightly DAG and an audit for each study that WHYSTARS_STUDIES names. docs/airflow.md has the settings."""

import os
from datetime import timedelta
from typing import Any

from airflow.sdk import DAG, Asset, chain
from whystars_form import trigger_form
from whystars_operator import (
    AlertsOperator,
    IngestOperator,
    ResultOperator,
    SnapshotOperator,
    StageOperator,
    described,
)
from whystars_prune import PruneOperator
from whystars_studies import AUDIT, Listing, find_studies, results_home, studies_place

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
# For a task after a mapped one: an empty list skips only that one, and a night with nothing new skips both.
UNLESS_ALL_SKIPPED = "none_failed_min_one_success"
IF_IT_FAILS = """

**If a task fails,** its log ends with the cause, and its own note says what to do. The last results stay
published. After fixing reviews or the study file, trigger a new run; otherwise clear the task. Finished work
is reused.
"""


def once(name: str, operator: type[StageOperator] = StageOperator, **more: Any) -> StageOperator:
    return operator(home=HOME, **described(name), **more)


def mapped(name: str, stage: str | None = None, **more: Any) -> Any:
    shown = "{{ task.share }}"
    return StageOperator.partial(home=HOME, map_index_template=shown, **described(name, stage), **more)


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
        ingest = once("ingest", IngestOperator, study=str(study.path), problem=study.problem)
        validate = once("validate")
        split = once("split", hands_on="shards")
        shards = mapped("encode_shard", stage="encode").expand(part=split.output)
        encode = once("encode", hands_on="folds", trigger_rule=UNLESS_ALL_SKIPPED)
        label = once("label", hands_on="aspects")
        tune = mapped("tune").expand_kwargs(encode.output)
        train = mapped("train", trigger_rule=UNLESS_ALL_SKIPPED).expand(aspect=label.output)
        after = [mapped(name).expand(aspect=label.output) for name in ("refit", "estimate", "explain")]
        report = once("report", ResultOperator, trigger_rule=UNLESS_ALL_SKIPPED)
        publish = once("publish", ResultOperator, trigger_rule="none_failed")

        chain(ingest, validate, once("plan"), split, shards, encode, label, tune, train, *after, report)
        # A teardown runs however the night ended, and has no say in the run's state.
        prune = once("prune", PruneOperator, study=study.name).as_teardown()
        chain(label, report, publish, once("alerts", AlertsOperator), prune)
        chain(split, encode)
        chain(
            validate, once("snapshot", SnapshotOperator, outlets=[Asset(f"whystars_{study.name}_snapshot")])
        )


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
        ingest = once("ingest", IngestOperator, study=str(study.path), publishes=False)
        chain(ingest, once("validate"), once("audit"))


for study in find_studies(studies_place()):
    nightly(study)
    if not study.problem:
        audit(study)
