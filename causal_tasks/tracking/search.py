"""Listing runs, which MLflow gives a page at a time."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from mlflow import MlflowClient
    from mlflow.entities import Run


def all_runs(client: MlflowClient, experiment_id: str, hidden: bool) -> list[Run]:
    """With `hidden`, also those that are marked deleted."""
    from mlflow.entities import ViewType

    view, token = ViewType.ALL if hidden else ViewType.ACTIVE_ONLY, None
    runs: list[Run] = []
    while True:
        page = client.search_runs([experiment_id], run_view_type=view, page_token=token)
        runs += page
        if not (token := page.token):
            return runs
