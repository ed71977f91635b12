"""Puts the reports page in Airflow's navigation, behind its login."""

import os
from base64 import b64encode
from functools import cache
from typing import Any
from urllib.parse import urlsplit

from airflow.configuration import conf
from airflow.plugins_manager import AirflowPlugin
from whystars_studies import results_home

PREFIX = "/whystars"
ROOT = urlsplit(conf.get("api", "base_url", fallback="") or "").path.rstrip("/")
MLFLOW_URL = os.environ.get("WHYSTARS_MLFLOW_URL")
STAR = (
    b'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 24 24"><path fill="#d98e04" '
    b'd="M12 2l3 7 7 .6-5.4 4.8 1.7 7.1L12 17.7 5.7 21.5l1.7-7.1L2 9.6 9 9z"/></svg>'
)


@cache
def _app() -> Any:
    from airflow.api_fastapi.app import get_auth_manager
    from airflow.api_fastapi.auth.managers.models.resource_details import DagDetails
    from airflow.api_fastapi.core_api.security import get_user

    from causal_tasks.web.reports import reports_app

    def may_read(user: Any, study: str) -> bool:
        dag = DagDetails(id=f"whystars_{study}")
        return get_auth_manager().is_authorized_dag(method="GET", details=dag, user=user)

    return reports_app(results_home(), get_user, may_read, login=f"{ROOT}/api/v2/auth/login")


async def reports(scope: Any, receive: Any, send: Any) -> None:
    """Every Airflow process loads its plugins, so the page's libraries wait for the first request."""
    await _app()(scope, receive, send)


APPS: list[Any] = [{"name": "whystars reports", "app": reports, "url_prefix": PREFIX}]
VIEWS: list[Any] = [
    {
        "name": "Reports",
        "href": f"{ROOT}{PREFIX}/",
        "url_route": "whystars",
        "nav_top_level": True,
        "icon": f"data:image/svg+xml;base64,{b64encode(STAR).decode()}",
    }
]
if MLFLOW_URL:
    VIEWS.append({"name": "MLflow", "href": MLFLOW_URL, "nav_top_level": True})


class WhystarsPlugin(AirflowPlugin):
    name = "whystars"
    fastapi_apps = APPS
    external_views = VIEWS
