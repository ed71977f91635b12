"""What the files in docker/ promise, as far as it can be checked with no container engine."""

import re
import shutil
import subprocess
import tomllib
from pathlib import Path

import pytest
import yaml
from cryptography.fernet import Fernet

ROOT = Path(__file__).parents[2]
DOCKER = ROOT / "docker"
SERVICES = yaml.safe_load((DOCKER / "compose.yaml").read_text())["services"]


def make_secrets(folder):
    shutil.copytree(DOCKER, folder, ignore=shutil.ignore_patterns(".env", "studies"), dirs_exist_ok=True)
    return subprocess.run([folder / "make-secrets.sh"], capture_output=True, text=True)


def secrets_in(folder):
    return dict(line.split("=", 1) for line in (folder / ".env").read_text().splitlines())


def test_compose_publishes_only_on_loopback():
    ports = [port for service in SERVICES.values() for port in service.get("ports", [])]
    assert ports
    assert all(port.startswith("127.0.0.1:") for port in ports)


def test_no_secret_in_compose_has_a_default():
    secret = re.compile(r"(PASSWORD|SECRET|KEY|_CONN|STORE_URI)$")
    values = [
        value
        for each in SERVICES.values()
        for name, value in each["environment"].items()
        if secret.search(name)
    ]
    assert values
    assert all(re.search(r"\$\{\w+:\?", value) for value in values)


def test_composes_password_guards_mlflow_lets_tasks_in_and_signs_airflows_logins():
    mlflow, tasks = SERVICES["mlflow"], SERVICES["scheduler"]["environment"]
    password = SERVICES["api-server"]["environment"]["ADMIN_PASSWORD"]
    assert "--app-name=basic-auth" in mlflow["command"]
    assert (
        mlflow["environment"]["MLFLOW_AUTH_ADMIN_PASSWORD"] == tasks["MLFLOW_TRACKING_PASSWORD"] == password
    )
    assert password in tasks["AIRFLOW__API_AUTH__JWT_SECRET"]
    assert not mlflow["volumes"], "A kept list of users would keep the old password"


def test_secrets_are_complete_private_and_distinct(tmp_path):
    assert make_secrets(tmp_path).returncode == 0
    made = secrets_in(tmp_path)
    assert set(made) == set(re.findall(r"\$\{(\w+):\?", str(SERVICES)))
    assert len(set(made.values())) == len(made)
    assert (tmp_path / ".env").stat().st_mode & 0o077 == 0
    assert Fernet(made["FERNET_KEY"]).encrypt(b"")


def test_secrets_are_never_replaced(tmp_path):
    make_secrets(tmp_path)
    first = secrets_in(tmp_path)
    assert make_secrets(tmp_path).returncode == 2
    assert secrets_in(tmp_path) == first


def test_the_airflow_image_and_the_chart_name_the_pinned_airflow():
    (pinned,) = re.findall(r"^apache-airflow==(\S+)", (ROOT / "requirements.txt").read_text(), re.MULTILINE)
    assert f"slim-{pinned}-" in (DOCKER / "airflow.Dockerfile").read_text()
    assert yaml.safe_load((DOCKER / "helm-values.yaml").read_text())["airflowVersion"] == pinned


@pytest.mark.parametrize("kind", ["packages", "force-include"])
def test_the_build_context_holds_all_that_goes_in_the_wheel(kind):
    wheel = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["hatch"]["build"]["targets"]["wheel"]
    assert {f"!{name}" for name in wheel[kind]} <= set((ROOT / ".dockerignore").read_text().split())
