"""A stage of a study as an Airflow task, run here or in a pod."""

import json
from datetime import timedelta
from typing import Any

import xxhash
from airflow.sdk import BaseOperator, BaseOperatorLink, conf
from airflow.sdk.exceptions import AirflowFailException, AirflowSkipException
from whystars_alerts import notifier, send
from whystars_pods import PodRunner, load_pods, pods_file
from whystars_pool import POOL
from whystars_run import open_run

from causal_tasks.errors import GateFailed, InputError
from causal_tasks.home.paths import Paths
from causal_tasks.runners.orders import Order
from causal_tasks.stages.graph import STAGES, Stage
from causal_tasks.store import Store, document, open_store
from causal_tasks.study import load_study


class ReportLink(BaseOperatorLink):
    name = "Report"

    def get_link(self, operator: Any, *, ti_key: Any) -> str:
        return str(getattr(operator, "links", {}).get(self.name) or "")


class MlflowLink(ReportLink):
    name = "MLflow run"


def described(stage: Stage, task_id: str | None = None) -> dict[str, Any]:
    """The arguments that a task takes from its stage."""
    part = ", for one share of the work" if task_id else ""
    return {
        "task_id": task_id or stage.name,
        "stage": stage.name,
        "doc_md": f"{stage.does}{part}.\n\n**If it fails:** {stage.remedy}",
        "execution_timeout": timedelta(hours=stage.hours),
        **({"pool": POOL} if stage.torch and pods_file() else {}),
    }


class StageOperator(BaseOperator):
    """Runs `stage` on the study and snapshot that `ingest` fixed.

    Airflow can map only over a task's whole result. So for each of the plan's lists that tasks are mapped
    over, one earlier task `returns` it in place of its own result.

    There are no template fields: paths and aspect names are users' text.
    """

    def __init__(
        self,
        *,
        home: str,
        stage: str,
        aspect: str | None = None,
        part: str | None = None,
        returns: str | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.home, self.stage, self.returns = home, stage, returns
        self.aspect, self.part = aspect, part
        self.runner: PodRunner | None = None

    @property
    def share(self) -> str:
        return " ".join(filter(None, (self.aspect, self.part)))

    def execute(self, context: Any) -> Any:
        try:
            result = self.work(open_store(self.home), context)
        except InputError as error:
            if isinstance(error, ConnectionError):
                raise  # A server that is down now may be up for the retry.
            raise AirflowFailException(str(error)) from None
        return context["ti"].xcom_pull(task_ids="plan", key="plan")[self.returns] if self.returns else result

    def work(self, store: Store, context: Any) -> Any:
        order = self.order(context)
        if not STAGES[self.stage].applies(order.study):
            raise AirflowSkipException("This study does not need it.")
        self.run_order(order, store, context)

    def order(self, context: Any) -> Order:
        fixed = Order.model_validate_json(context["ti"].xcom_pull(task_ids="ingest", key="order"))
        return fixed.model_copy(update={"stage": self.stage, "aspect": self.aspect, "part": self.part})

    def run_order(self, order: Order, store: Store, context: Any) -> dict[str, Any]:
        if STAGES[self.stage].torch and (pods := load_pods(self.home)):
            self.runner = PodRunner(pods, self.home, timedelta(hours=STAGES[self.stage].hours))
        try:
            result = self.runner.run(order, store, context) if self.runner else order.run(store)
        except GateFailed as error:
            try:
                if not order.trial:
                    send(_alert(order, {"kind": "gate", "aspect": None, "message": str(error)}), context)
            except Exception:
                self.log.exception("The alert could not be sent.")
            raise
        self.log.info("Result: %s", json.dumps(result)[:2000])
        return result

    def on_kill(self) -> None:
        if self.runner:
            self.runner.stop()


class IngestOperator(StageOperator):
    """Reads the study file, for the only time in a run. Given a `problem`, it fails with that message."""

    def __init__(self, *, study: str, problem: str | None = None, publishes: bool = True, **kwargs: Any):
        super().__init__(**kwargs)
        self.study, self.problem, self.publishes = study, problem, publishes

    def work(self, store: Store, context: Any) -> Any:
        if self.problem:
            raise InputError(self.problem)
        load_pods(self.home)  # A mistake there should not wait for the end of a crawl.
        run = context["dag_run"]
        backfill = (run.logical_date or run.run_after).date() if run.run_type == "backfill" else None
        # Not the context's `params`, which keep the answers of an earlier run in the same process.
        order, read = open_run(load_study(self.study), store, run.conf or {}, backfill, self.publishes)
        context["ti"].xcom_push(key="order", value=order.model_dump_json(by_alias=True))
        self.log.info(
            "%s: %s", "A trial, which publishes nothing" if order.trial else "Read", json.dumps(read)
        )
        return {"snapshot": order.snapshot, "trial": order.trial}


class PlanOperator(StageOperator):
    """If there is nothing new, it skips itself, and so every task that computes."""

    def work(self, store: Store, context: Any) -> Any:
        plan = self.run_order(self.order(context), store, context)
        if plan["done"]:
            raise AirflowSkipException("This snapshot is already published with these settings.")
        # `encode` does the work of a lone shard, which saves a pod.
        shards = plan["shards"] if len(plan["shards"]) > 1 else []
        lists = {
            "shards": [{"part": part} for part in shards],
            "aspects": [{"aspect": name} for name in plan["aspects"]],
        }
        context["ti"].xcom_push(key="plan", value=lists | {"folds": plan["folds"]})


class SnapshotOperator(StageOperator):
    """Succeeds, and so updates its asset, in one run for each snapshot."""

    def work(self, store: Store, context: Any) -> Any:
        order = self.order(context)
        if order.trial:
            raise AirflowSkipException("A trial updates no asset.")
        mark = _mark(order, "asset")
        store.create(mark, document({"run": context["run_id"]}))
        if store.read_json(mark)["run"] != context["run_id"]:
            raise AirflowSkipException(f"Snapshot {order.snapshot} is not new.")
        context["outlet_events"][self.outlets[0]].extra = {"snapshot": order.snapshot}


class ResultOperator(StageOperator):
    """A stage that ends in a report, to which its task links."""

    operator_extra_links = (ReportLink(), MlflowLink())

    def work(self, store: Store, context: Any) -> Any:
        order = self.order(context)
        result = self.run_order(order, store, context)
        site = conf.get("api", "base_url", fallback="").rstrip("/")
        page = f"{site}/whystars/reports/{order.study.name}/{result['key']}"
        self.links = {ReportLink.name: page, MlflowLink.name: result.get("mlflow_url")}
        self.result = {name: result.get(name) for name in ("key", "report", "mlflow_run", "mlflow_url")}
        return self.result | {"page": page}


class AlertsOperator(StageOperator):
    """Runs on quiet nights too, and sends what a failed night could not."""

    def work(self, store: Store, context: Any) -> Any:
        order = self.order(context)
        if order.trial:
            raise AirflowSkipException("A trial raises no alert.")
        notifier()  # A broken setting shows on the first night, and not with the first alert.
        sent, page = [], context["ti"].xcom_pull(task_ids="publish")["page"]
        for alert in self.run_order(order, store, context)["alerts"]:
            mark = _mark(order, xxhash.xxh3_64_hexdigest(json.dumps(alert, sort_keys=True).encode()))
            if not store.exists(mark):
                send(_alert(order, alert, page), context)
                store.write(mark, document({"run": context["run_id"]}))
                sent.append(alert)
        return sent


def _alert(order: Order, what: dict[str, Any], report: str | None = None) -> dict[str, Any]:
    return {"study": order.study.name, "snapshot": order.snapshot, "report": report, **what}


def _mark(order: Order, name: str) -> str:
    return f"{Paths(order.study.name).announced}/{order.snapshot}/{name}.json"
