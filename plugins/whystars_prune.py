"""The task that applies the retention rule at the end of each night."""

import os
from dataclasses import asdict
from typing import Any

from airflow.sdk.exceptions import AirflowSkipException
from whystars_operator import StageOperator

from causal_tasks.errors import InputError
from causal_tasks.store import Store
from causal_tasks.study import Study

_RULE = {"keep_days": "WHYSTARS_KEEP_DAYS", "keep_last": "WHYSTARS_KEEP_LAST"}
_SWITCH = {"on": True, "true": True, "1": True, "off": False, "false": False, "0": False}


class PruneOperator(StageOperator):
    """Follows failed nights too, as a full disk may be why they failed. So it needs only the study's name."""

    def __init__(self, *, study: str, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.study = study

    def work(self, store: Store, context: Any) -> Any:
        from causal_tasks.home.leases import Busy
        from causal_tasks.home.manifests import snapshot_ids
        from causal_tasks.upkeep.prune import prune

        if not _switched_on():
            raise AirflowSkipException("WHYSTARS_PRUNE is off.")
        if _is_trial(context):
            raise AirflowSkipException("A trial deletes nothing.")
        if not snapshot_ids(store, study := Study(name=self.study)):
            raise AirflowSkipException("The study has no snapshot yet.")
        try:
            done = asdict(prune(study, store, **_rule()))
        except Busy:
            raise AirflowSkipException("Another prune is at work. The next night catches up.") from None
        self.log.info("Result: %s", done)
        return done


def _is_trial(context: Any) -> bool:
    """If `ingest` failed before it could say, any answer on the form counts."""
    if read := context["ti"].xcom_pull(task_ids="ingest"):
        return bool(read["trial"])
    run = context["dag_run"]
    return run.run_type == "backfill" or any((run.conf or {}).values())


def _switched_on() -> bool:
    if (asked := os.environ.get("WHYSTARS_PRUNE", "").strip().lower() or "on") not in _SWITCH:
        raise InputError(f"WHYSTARS_PRUNE is '{asked}'. Set it to on or off.")
    return _SWITCH[asked]


def _rule() -> dict[str, Any]:
    rule = {}
    for name, variable in _RULE.items():
        if asked := os.environ.get(variable, "").strip():
            if not asked.isdecimal() or int(asked) < 1:
                raise InputError(f"{variable} is '{asked}'. Set it to a whole number from 1.")
            rule[name] = int(asked)
    return rule
