"""Visit each of the plugin's routes inside Airflow's own web app, and write the statuses to a file."""

import json
import sys
from pathlib import Path

from airflow.api_fastapi.app import create_app, get_auth_manager
from airflow.api_fastapi.auth.managers.simple.user import SimpleAuthManagerUser
from airflow.utils.db import initdb
from fastapi.testclient import TestClient

key, output = sys.argv[1:]
initdb()
client = TestClient(create_app("core"))
routes = [
    (method, route.path_format.format(name="schools", key=key, rest=rest))
    for route in sys.modules["whystars_reports"]._app().routes
    for method in route.methods
    for rest in ("docs", "redoc", "openapi.json")
]
token = get_auth_manager().generate_jwt(SimpleAuthManagerUser(username="reader", role="viewer"))
visitors = {
    "anonymous": {},
    "wrong token": {"Authorization": "Bearer wrong"},
    "logged in": {"Authorization": f"Bearer {token}"},
}
visits = {
    visitor: {
        f"{method} {path}": client.request(method, f"/whystars{path}", headers=headers).status_code
        for method, path in routes
    }
    for visitor, headers in visitors.items()
}
Path(output).write_text(json.dumps(visits))
