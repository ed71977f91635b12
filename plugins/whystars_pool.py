"""The pool that limits GPU pods. A task in a missing pool waits for ever, so the scheduler makes it."""

from contextlib import suppress
from typing import Any

from airflow.listeners import hookimpl
from airflow.plugins_manager import AirflowPlugin

POOL = "whystars_gpu"
SLOTS = 4


class PoolMaker:
    @hookimpl
    def on_starting(self, component: Any) -> None:
        # A job is the scheduler, the DAG processor or the triggerer. Tasks start too, but have no database.
        if type(component).__name__ != "Job":
            return
        from airflow.models.pool import Pool
        from sqlalchemy.exc import IntegrityError

        with suppress(IntegrityError):  # They start together, and another was first.
            if Pool.get_pool(POOL) is None:
                Pool.create_or_update_pool(POOL, SLOTS, "whystars pods at once", include_deferred=False)


class PoolPlugin(AirflowPlugin):
    name = "whystars_pool"
    listeners = [PoolMaker()]  # noqa: RUF012
