"""Run a study's nightly DAG once, on an Airflow of its own inside the home. With no study, run the demo."""

import argparse
import os
import sys
import time
from contextlib import ExitStack
from pathlib import Path
from typing import Any, TextIO

from causal_tasks.bundle import folder
from causal_tasks.errors import InputError
from causal_tasks.report.terminal import format_table
from causal_tasks.report.wording import printable
from causal_tasks.stages.demo import running_demo
from causal_tasks.stages.publish import published
from causal_tasks.store import DEFAULT_HOME, open_store
from causal_tasks.study import load_study


def main(running: ExitStack) -> int:
    """`running` keeps the demo's site up until the end."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "study", nargs="?", type=Path, help="a study file (default: generated school reviews)"
    )
    parser.add_argument("--home", default=DEFAULT_HOME, help="where results go (default: %(default)s)")
    given = parser.parse_args()
    try:
        store, path, truth = open_store(given.home), given.study, None
        if odd := set("%?") & set(str(store.local())):
            raise InputError(f"Airflow cannot use a path with '{min(odd)}' in it. Choose another --home.")
        if path is None:
            os.environ.pop("MLFLOW_TRACKING_URI", None)  # Made-up reviews stay off a real server.
            demo = running.enter_context(running_demo(store.local("demo")))
            path, truth = demo.study, demo.truth
        study = load_study(path)
        open_store(store.local()).write("airflow/run.log", b"")
    except InputError as error:
        parser.exit(2, f"{error}\n")

    log = store.local("airflow/run.log")
    print(f"Running the DAG whystars_{study.name}. Full log: {log}", file=sys.stderr, flush=True)
    embed_airflow(path, store.local())
    output, progress = send_output_to(log)
    try:
        analysis = published(store, study) if run_dag(progress) else None
    except Exception:
        print(f"The run stopped on an error. See {log}", file=progress)
        raise
    if analysis is None:
        print(f"The DAG failed. See {log}", file=progress)
        return 1
    print(f"\n{analysis.question}\n\n{format_table(analysis.effects, truth)}", file=output)
    print(f"\nReport: {analysis.report}", file=output)
    return 0


def embed_airflow(study: Path, home: Path) -> None:
    """Call before importing Airflow. Settings for another Airflow are dropped, so its database is safe."""
    for name in [name for name in os.environ if name.startswith("AIRFLOW_")]:
        del os.environ[name]
    os.environ.update(
        AIRFLOW_HOME=str(home / "airflow"),
        AIRFLOW__CORE__DAGS_FOLDER=str(folder("dags")),
        AIRFLOW__CORE__PLUGINS_FOLDER=str(folder("plugins")),
        AIRFLOW__CORE__LOAD_EXAMPLES="false",
        AIRFLOW__LOGGING__COLORED_CONSOLE_LOG="false",
        WHYSTARS_STUDIES=str(study.absolute()),
        WHYSTARS_HOME=str(home),
    )


def send_output_to(log: Path) -> tuple[TextIO, TextIO]:
    """Returns the real output and error streams. All else goes to the log, until the process ends."""
    output, errors = (os.fdopen(os.dup(number), "w", buffering=1) for number in (1, 2))
    with log.open("a") as file:
        for number in (1, 2):
            os.dup2(file.fileno(), number)
    return output, errors


def run_dag(progress: TextIO) -> bool:
    """Run every task in this process, with a line for each."""
    from airflow.dag_processing.dagbag import DagBag
    from airflow.utils.db import upgradedb

    upgradedb()
    dag: Any
    (dag,) = DagBag(folder("dags")).dags.values()
    last = time.monotonic()

    def announce(context: Any) -> None:
        nonlocal last
        task, error = context["task"], context.get("exception")
        seconds, last = time.monotonic() - last, time.monotonic()
        name = f"{task.stage} {task.aspect or ''}"
        print(printable(f"  {name:<36}{f'failed: {error}' if error else f'{seconds:5.1f} s'}"), file=progress)

    for task in dag.tasks:
        task.retries = 0  # Someone is waiting.
        task.on_success_callback = task.on_failure_callback = [announce]
    return bool(dag.test().state == "success")


if __name__ == "__main__":
    with ExitStack() as stack:
        sys.exit(main(stack))
