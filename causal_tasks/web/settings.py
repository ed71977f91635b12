"""How the local Airflow and MLflow are set up: on loopback, small, and apart from any other of either."""

import os
import re
import secrets
from dataclasses import dataclass, field
from pathlib import Path

from causal_tasks import bundle
from causal_tasks.errors import InputError
from causal_tasks.store import Store
from causal_tasks.web.login import USER, password_in

HOST = "127.0.0.1"


@dataclass(frozen=True)
class Settings:
    """`database` is Airflow's, and None means SQLite."""

    studies: Path
    store: Store
    port: int
    mlflow_port: int
    database: str | None = field(default=None, repr=False)

    @property
    def folder(self) -> Path:
        """Airflow's home. It holds secrets, so only its owner may enter."""
        return self.store.local("servers")

    @property
    def airflow_url(self) -> str:
        return f"http://{HOST}:{self.port}"

    @property
    def mlflow_url(self) -> str:
        return f"http://{HOST}:{self.mlflow_port}"

    @property
    def password_file(self) -> Path:
        return self.folder / "password.json"

    def password(self) -> str:
        return password_in(self.password_file)

    def environment(self) -> dict[str, str]:
        """This process's variables, without another Airflow's or MLflow's. Alerts need its connections."""
        foreign = ("AIRFLOW_", "MLFLOW_", "_MLFLOW_")
        kept = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith(foreign) or name.startswith(("AIRFLOW_CONN_", "AIRFLOW_VAR_"))
        }
        airflow = {
            "API__HOST": HOST,
            "API__PORT": self.port,
            "API__BASE_URL": self.airflow_url,
            "API__WORKERS": 1,
            # A login lasts as long as this key, so none outlives the password that it was made with.
            "API_AUTH__JWT_SECRET": secrets.token_hex(64),
            "CORE__EXECUTION_API_SERVER_URL": f"{self.airflow_url}/execution/",
            "CORE__DAGS_ARE_PAUSED_AT_CREATION": False,
            # Each is a process that holds memory while idle. A task in a pod still occupies one.
            "CORE__PARALLELISM": max(2, parallel_tasks()),
            "CORE__SIMPLE_AUTH_MANAGER_USERS": f"{USER}:admin",
            "CORE__SIMPLE_AUTH_MANAGER_PASSWORDS_FILE": self.password_file,
            "DAG_PROCESSOR__PARSING_PROCESSES": 1,
        }
        if self.database:
            airflow["DATABASE__SQL_ALCHEMY_CONN"] = self.database
        # Tasks call Airflow over HTTP, which a proxy could not route back to this machine.
        direct = ",".join(filter(None, [kept.get("no_proxy") or kept.get("NO_PROXY"), HOST]))
        return {
            **kept,
            **{f"AIRFLOW__{name}": str(value) for name, value in airflow.items()},
            **own_airflow(self.folder, self.studies, self.store),
            "MLFLOW_DISABLE_TELEMETRY": "true",
            "MLFLOW_ENABLE_AI_GATEWAY": "false",
            "MLFLOW_MODEL_CATALOG_URI": "",  # Otherwise MLflow fetches price lists from GitHub.
            "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",
            "WHYSTARS_MLFLOW_URL": self.mlflow_url,
            "NO_PROXY": direct,
            "no_proxy": direct,
        }


def check_home(store: Store) -> None:
    if odd := set("%?") & set(str(store.local())):
        raise InputError(f"Airflow cannot use a path with '{min(odd)}' in it. Choose another --home.")


def follow_airflow(folder: Path) -> None:
    """Airflow writes its folder's path all over airflow.cfg. After a move, put the new one in its place."""
    config = folder / "airflow.cfg"
    text = config.read_text(encoding="utf-8") if config.exists() else ""
    # The environment overrides this setting, so it stays as Airflow wrote it.
    former = re.search(r"^plugins_folder = (.+/)plugins$", text, re.MULTILINE)
    if former and Path(former[1]) != folder:
        draft = config.with_suffix(".draft")
        draft.touch(0o600)
        draft.write_text(text.replace(former[1], f"{folder}/"), encoding="utf-8")
        draft.replace(config)


def own_airflow(folder: Path, studies: Path, store: Store) -> dict[str, str]:
    """The environment of an Airflow that lives in `folder` and runs only these studies."""
    return {
        "AIRFLOW_HOME": str(folder),
        "AIRFLOW__CORE__DAGS_FOLDER": str(bundle.folder("dags")),
        "AIRFLOW__CORE__PLUGINS_FOLDER": str(bundle.folder("plugins")),
        "AIRFLOW__CORE__LOAD_EXAMPLES": "false",
        "AIRFLOW__LOGGING__COLORED_CONSOLE_LOG": "false",
        "WHYSTARS_STUDIES": str(studies.absolute()),
        "WHYSTARS_HOME": store.url(),
    }


def parallel_tasks() -> int:
    """One stage can keep every core busy, so more at once only helps with pods or on a large machine."""
    asked = os.environ.get("WHYSTARS_PARALLEL_TASKS", "").strip() or (
        "8" if os.environ.get("WHYSTARS_PODS") else "1"
    )
    if not asked.isdecimal():
        raise InputError(f"WHYSTARS_PARALLEL_TASKS is '{asked}'. Set it to a whole number.")
    return int(asked)
