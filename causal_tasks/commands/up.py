"""`whystars up`: Airflow and MLflow on this machine, until it is told to stop."""

import logging
import os
import signal
import time
from argparse import Namespace
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from importlib.util import find_spec
from pathlib import Path

from causal_tasks.commands.arguments import Printed
from causal_tasks.errors import InputError
from causal_tasks.study import load_study
from causal_tasks.web.login import USER, stored_password
from causal_tasks.web.servers import reserved, serving
from causal_tasks.web.settings import Settings, check_home

STOP_SIGNALS = ("SIGINT", "SIGTERM", "SIGHUP")

log = logging.getLogger(__name__)


@contextmanager
def up(given: Namespace) -> Iterator[Printed]:
    """Gives the addresses once the servers answer, and then serves until a signal comes."""
    if not all(map(find_spec, ("airflow", "flask_wtf"))):
        raise InputError(
            "`whystars up` needs Airflow and MLflow's login. Run `pip install 'whystars[airflow]'`."
        )
    store, studies = given.store, _studies(given.studies)
    database = _database(given.database or os.environ.get("WHYSTARS_DATABASE"))
    check_home(store)
    if os.environ.pop("MLFLOW_TRACKING_URI", None):
        log.warning("MLFLOW_TRACKING_URI is ignored: these runs go to the MLflow that starts now.")

    demo = store.local("servers/demo")  # Apart from `whystars demo`, whose site has another port.
    settings = Settings(studies or demo / "study.yaml", store, given.port, given.mlflow_port, database)
    with _stopped_by_signals(), ExitStack() as running:
        running.enter_context(reserved(settings))
        if studies is None:
            # This loads pandas, which a study that is refused should not have to wait for.
            from causal_tasks.simulate.demo import running_demo

            log.info("There is no study.yaml or studies folder here, so this is the simulated demo.")
            running.enter_context(running_demo(demo))
        servers, password = running.enter_context(ExitStack()), settings.password()
        children = servers.enter_context(serving(settings, password))
        yield _welcome(settings, password)
        try:
            while True:
                children.check()
                if stored_password(settings.password_file) != password:
                    log.info("The password has changed, so the servers restart to end every login.")
                    servers.close()
                    password = settings.password()
                    children = servers.enter_context(serving(settings, password))
                    log.info("Ready. The new password is in %s", settings.password_file)
                time.sleep(1)
        except KeyboardInterrupt:
            log.info("Stopping Airflow and MLflow")


def _studies(given: str | None) -> Path | None:
    """A broken file in a folder is left for Airflow to show, so that it stops no other study."""
    place = Path(given) if given else next(filter(Path.exists, map(Path, ("study.yaml", "studies"))), None)
    if place is None:
        return None
    place = place.expanduser().absolute()
    if not place.exists():
        raise InputError(f"There is no study at {place}. `whystars init FILE` writes one.")
    if not place.is_dir():
        load_study(place)
    elif not any(path.suffix.lower() in (".yaml", ".yml") for path in place.iterdir()):
        raise InputError(
            f"{place} holds no study. `whystars init FILE -o {place / 'study.yaml'}` writes one."
        )
    return place


def _database(url: str | None) -> str | None:
    if not url:
        return None
    scheme, _, rest = url.strip().partition("://")
    if scheme.lower().partition("+")[0] not in ("postgres", "postgresql") or not rest:
        raise InputError("--database takes postgresql://USER@HOST:PORT/NAME. Leave it out to use SQLite.")
    return f"postgresql+psycopg://{rest}"


@contextmanager
def _stopped_by_signals() -> Iterator[None]:
    """The first signal interrupts. Later ones are ignored, or they would cut the clean-up short."""
    numbers = [getattr(signal, name) for name in STOP_SIGNALS]
    if signal.getsignal(signal.SIGHUP) == signal.SIG_IGN:
        numbers.remove(signal.SIGHUP)  # Under nohup, the servers are meant to outlive the terminal.

    def stop(*_: object) -> None:
        for number in numbers:
            signal.signal(number, signal.SIG_IGN)
        raise KeyboardInterrupt

    before = {number: signal.signal(number, stop) for number in numbers}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


def _welcome(settings: Settings, password: str) -> Printed:
    facts = {
        "airflow": settings.airflow_url,
        "reports": f"{settings.airflow_url}/plugin/whystars",
        "mlflow": settings.mlflow_url,
        "user": USER,
        "password": password,
        "studies": str(settings.studies),
        "logs": str(settings.folder),
    }
    lines = [f"{name.capitalize().replace('Ml', 'ML'):<10}{value}" for name, value in facts.items()]
    advice = (
        "Both take this user and password.",
        "In Airflow, open a study's DAG and press Trigger.",
        'In MLflow, choose "Model training" at the top left to see the runs.',
        "Ctrl-C stops both servers.",
    )
    return facts, "\n".join([*lines, "", *advice])
