"""The one operator: a stage of a study as an Airflow task."""

import json
from typing import Any

from airflow.sdk import BaseOperator, Context
from airflow.sdk.exceptions import AirflowFailException

from causal_tasks.errors import InputError
from causal_tasks.stages.registry import run_stage
from causal_tasks.store import open_store
from causal_tasks.study import load_study


class StageOperator(BaseOperator):
    """Does what `whystars STAGE STUDY --home HOME --snapshot ID --aspect NAME` does.

    The task's result is the stage's JSON document, or only its key `returns`. Given a `problem`, it fails
    with that message.
    """

    # Paths and aspect names are users' text. Listed here, they would be run as Jinja templates, and a
    # name that ends in .yaml could be read as a template's file.
    template_fields = ("snapshot",)

    def __init__(
        self,
        *,
        stage: str,
        study: str,
        home: str,
        snapshot: Any = None,
        aspect: str | None = None,
        returns: str | None = None,
        problem: str | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.stage = stage
        self.study = study
        self.home = home
        self.snapshot = snapshot
        self.aspect = aspect
        self.returns = returns
        self.problem = problem

    def execute(self, context: Context) -> Any:
        if self.problem:
            raise AirflowFailException(self.problem)
        try:
            study, store = load_study(self.study), open_store(self.home)
            result = run_stage(self.stage, study, store, snapshot=self.snapshot, aspect=self.aspect)
        except InputError as error:
            if isinstance(error, ConnectionError):
                raise  # A server that is down now may be up for the retry.
            raise AirflowFailException(str(error)) from None
        self.log.info("Result: %s", json.dumps(result))
        return result[self.returns] if self.returns else result
