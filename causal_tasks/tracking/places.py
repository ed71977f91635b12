"""Where MLflow keeps things: in a folder of the home, in another database, or on a server."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import quote

if TYPE_CHECKING:
    from mlflow import MlflowClient

DATABASE = "mlflow.db"
ARTIFACTS = "artifacts"


def sqlite_uri(path: Path) -> str:
    """SQLAlchemy decodes the path, and would otherwise take a `?` in it for the start of options."""
    return f"sqlite:///{quote(str(path))}"


def is_served(client: MlflowClient) -> bool:
    """A server places artifacts itself, and offers only MLflow's API. Anything else is a bare database."""
    return bool(client.tracking_uri.startswith(("http", "databricks")))
