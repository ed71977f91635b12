"""A stage run on another machine. Its order and its result pass through the store, never a command line."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import xxhash
from pydantic import BaseModel, field_validator

from causal_tasks.errors import InputError
from causal_tasks.home.paths import Paths, order_key
from causal_tasks.stages.code import POD_ONLY, build, installed_version
from causal_tasks.stages.graph import STAGES
from causal_tasks.store import Store, document
from causal_tasks.study import Study


class Order(BaseModel, frozen=True):
    """All that a stage after `ingest` needs beside the store."""

    stage: str
    study: Study
    snapshot: str
    aspect: str | None = None
    part: str | None = None
    accept: bool = False
    trial: bool = False

    @field_validator("study")
    @classmethod
    def _without_sources(cls, study: Study) -> Study:
        """An order is kept in the store and in Airflow's database, and an address may hold a token."""
        return study.model_copy(update={"sources": ()})

    def run(self, store: Store) -> dict[str, Any]:
        # Airflow imports this file whenever it parses a DAG, so the stages wait until they are needed.
        from causal_tasks.runners.single import run_stage

        for library in POD_ONLY if STAGES[self.stage].torch else ():
            pin = Paths(self.study.name).version(library)
            store.write(pin, document({"version": installed_version(library)}))
        return run_stage(self.stage, self.study, store, **self.model_dump(exclude={"stage", "study"}))


@contextmanager
def placed(order: Order, store: Store, sender: str) -> Iterator[str]:
    """Keeps the order in the store for a while, and gives its id, which a sender's retry gets again."""
    content = document({"code": build(), "order": order.model_dump(mode="json", by_alias=True)})
    id = xxhash.xxh3_128_hexdigest(json.dumps(sender).encode() + content)
    store.write(order_key(id, "order"), content)
    try:
        yield id
    finally:
        store.delete([order_key(id, "order"), order_key(id, "reply")])


def fulfil(id: str, store: Store) -> dict[str, Any]:
    """Run an order, and leave its result or its refusal in the store."""
    if not re.fullmatch("[0-9a-f]{32}", id) or not store.exists(order_key(id, "order")):
        raise InputError(
            f"There is no order {id} in {store.url()}. Either its task has ended, or this is not the "
            "store that Airflow uses: compare AWS_ENDPOINT_URL on both sides."
        )
    given = store.read_json(order_key(id, "order"))
    try:
        # Keys depend on the code, so the sender might never find what other code had made.
        if given["code"] != build():
            raise InputError(
                f"The image has another build of whystars ({build()}) than Airflow ({given['code']}). "
                "Build both from the same source."
            )
        result = Order.model_validate(given["order"]).run(store)
    except InputError as error:
        if not isinstance(error, ConnectionError):
            store.write(order_key(id, "reply"), document({"refusal": str(error)}))
        raise
    store.write(order_key(id, "reply"), document({"result": result}))
    return result


def reply_to(id: str, store: Store) -> dict[str, Any] | None:
    """The order's result, or None if it has none. A refusal is raised here as it was there."""
    if not store.exists(order_key(id, "reply")):
        return None
    reply = store.read_json(order_key(id, "reply"))
    if "refusal" in reply:
        raise InputError(reply["refusal"])
    return dict(reply["result"])
