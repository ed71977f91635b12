"""What `whystars up` refuses, what it hands its servers, and how it ends them."""

import os
import socket
import sys
import time

import psutil
import pytest

from causal_tasks.errors import InputError
from causal_tasks.store import open_store
from causal_tasks.web.login import mlflow_login
from causal_tasks.web.processes import Children
from causal_tasks.web.servers import reserved
from causal_tasks.web.settings import Settings, follow_airflow
from tests.web.running import free_ports

# It ignores a polite request to stop, and so does the child that it starts in a session of its own.
STUBBORN = """
import os, signal, time
signal.signal(signal.SIGTERM, signal.SIG_IGN)
if os.fork() == 0:
    os.setsid()
    print(os.getpid(), flush=True)
time.sleep(600)
"""


@pytest.fixture
def settings(tmp_path):
    (tmp_path / "study.yaml").write_text("sources: [{file: reviews.csv}]")
    return Settings(tmp_path / "study.yaml", open_store(tmp_path / ".whystars"), *free_ports(2))


@pytest.mark.parametrize("option", ["--port", "--mlflow-port"])
def test_a_taken_port_is_named_with_its_option(whystars, settings, option):
    with socket.create_server(("127.0.0.1", 0)) as other:
        port = other.getsockname()[1]
        done = whystars("up", "--port", settings.port, "--mlflow-port", settings.mlflow_port, option, port)
    assert done.code == 2
    assert f"Port {port} is taken" in done.err
    assert done.err.endswith(f"with {option}.\n")


def test_a_home_has_one_set_of_servers(whystars, settings):
    with reserved(settings):
        assert "already running" in whystars("up").err


def test_without_airflow_the_extra_is_named(whystars, monkeypatch):
    monkeypatch.setitem(sys.modules, "airflow", None)
    done = whystars("up")
    assert done.code == 2
    assert "[airflow]" in done.err


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["gone.yaml"], "There is no study at"),
        (["empty"], "holds no study"),
        (["--database", "mysql://me:hunter2@127.0.0.1/db"], "takes postgresql://"),
        (["--port", "8123", "--mlflow-port", "8123"], "cannot share port"),
        (["--home", "100%"], "cannot use a path"),
    ],
)
def test_bad_arguments_start_nothing(whystars, settings, tmp_path, arguments, cause):
    (tmp_path / "empty").mkdir()
    done = whystars("up", *arguments)
    assert done.code == 2
    assert cause in done.err
    assert "hunter2" not in done.err
    assert not list(tmp_path.rglob("*.log"))


def test_the_password_is_private_lasting_and_a_homes_own(settings, tmp_path):
    other = Settings(settings.studies, open_store(tmp_path / "other"), *free_ports(2))
    with reserved(settings), reserved(other):
        assert settings.password() == settings.password() != other.password()
    assert settings.password_file.stat().st_mode & 0o777 == 0o600
    assert settings.folder.stat().st_mode & 0o777 == 0o700


@pytest.mark.parametrize("content", ['{"admin": "hunter2"}', '{"root": "hunter2hunter2"}', "hunter2", "[]"])
def test_a_password_that_cannot_serve_is_refused_unquoted(whystars, settings, content):
    settings.folder.mkdir(parents=True)
    settings.password_file.write_text(content)
    done = whystars("up", "--port", settings.port, "--mlflow-port", settings.mlflow_port)
    assert (done.code, "password.json" in done.err, "hunter2" in done.err) == (2, True, False)
    assert settings.password_file.read_text() == content


def test_no_login_outlives_a_start(settings, tmp_path):
    keys = {settings.environment()["AIRFLOW__API_AUTH__JWT_SECRET"] for _ in range(2)}
    (tmp_path / "mlflow-users.db").touch()
    mlflow_login(tmp_path, "a long password")
    assert (len(keys), (tmp_path / "mlflow-users.db").exists()) == (2, False)
    assert "a long password" not in (tmp_path / "mlflow-login.ini").read_text()


def test_airflows_paths_follow_a_move_and_a_persons_own_settings_stay(tmp_path):
    config = "plugins_folder = {0}/plugins\nsql_alchemy_conn = sqlite:///{0}/airflow.db\n"
    config += "base_log_folder = /var/logs"
    (tmp_path / "airflow.cfg").write_text(config.format("/old (1)/servers"))
    for _ in range(2):
        follow_airflow(tmp_path)
        assert (tmp_path / "airflow.cfg").read_text() == config.format(tmp_path)
    assert (tmp_path / "airflow.cfg").stat().st_mode & 0o777 == 0o600


def test_another_airflows_settings_stay_out_but_connections_pass(settings, monkeypatch):
    foreign = ("AIRFLOW__DATABASE__SQL_ALCHEMY_CONN", "AIRFLOW__CORE__SIMPLE_AUTH_MANAGER_ALL_ADMINS")
    for name in (*foreign, "AIRFLOW_CONN_ALERTS"):
        monkeypatch.setenv(name, "set")
    assert {name for name, value in settings.environment().items() if value == "set"} == {
        "AIRFLOW_CONN_ALERTS"
    }


@pytest.mark.parametrize("crash", [False, True])
def test_stubborn_grandchildren_are_ended_even_if_their_parent_crashed(tmp_path, crash):
    (tmp_path / "stubborn.py").write_text(STUBBORN)
    with Children(tmp_path, os.environ | {"PYTHONPATH": str(tmp_path)}, grace_seconds=0.3) as children:
        children.start("server", ["stubborn"])
        while not children.log("server").read_text().endswith("\n"):
            time.sleep(0.02)
        grandchild = psutil.Process(int(children.log("server").read_text()))
        child = grandchild.parent()
        children.check()
        if crash:
            child.kill()
            os.waitid(os.P_PID, child.pid, os.WEXITED | os.WNOWAIT)
            with pytest.raises(InputError, match=r"server stopped with status -9.*server\.log"):
                children.check()
    _, left = psutil.wait_procs([child, grandchild], timeout=2)
    assert not [each for each in left if each.status() != psutil.STATUS_ZOMBIE]
