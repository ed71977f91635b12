"""Run a study's nightly DAG once, on an Airflow of its own inside the home. With no study, run the demo."""

import argparse
import json
import os
import sys
import time
from contextlib import ExitStack, suppress
from copy import copy
from pathlib import Path
from typing import Any, TextIO

from causal_tasks.bundle import folder
from causal_tasks.errors import InputError
from causal_tasks.home.artifacts import Artifact
from causal_tasks.home.paths import Paths
from causal_tasks.home.reports import analysis_of
from causal_tasks.report.terminal import format_analysis
from causal_tasks.report.wording import printable
from causal_tasks.store import DEFAULT_HOME, Store, open_store
from causal_tasks.study import load_study
from causal_tasks.web.settings import check_home, follow_airflow, own_airflow


def main(running: ExitStack) -> int:
    """`running` keeps the demo's site up until the end."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "study", nargs="?", type=Path, help="a study file (default: generated school reviews)"
    )
    parser.add_argument("--home", default=DEFAULT_HOME, help="where results go (default: %(default)s)")
    parser.add_argument("--retries", type=int, default=0, help="of each task (default: %(default)s)")
    parser.add_argument("--conf", type=answers, default={}, metavar="JSON", help="the trigger form's answers")
    parser.add_argument("--audit", action="store_true", help="run the audit's DAG instead")
    given = parser.parse_args()
    try:
        store, path, truth = open_store(given.home), given.study, None
        check_home(store)
        if path is None:
            from causal_tasks.simulate.demo import running_demo

            os.environ.pop("MLFLOW_TRACKING_URI", None)  # Made-up reviews stay off a real server.
            demo = running.enter_context(running_demo(store.local("demo")))
            path, truth = demo.study, demo.truth
        study = load_study(path)
        open_store(store.local()).write("airflow/run.log", b"")
    except InputError as error:
        parser.exit(2, f"{error}\n")

    log = store.local("airflow/run.log")
    dag_id = f"whystars_{study.name}{'_audit' if given.audit else ''}"
    print(f"Running the DAG {dag_id}. Full log: {log}", file=sys.stderr, flush=True)
    embed_airflow(path, store, given.retries)
    output, progress = send_output_to(log)
    try:
        result = run_dag(dag_id, given.conf, progress)
    except InputError as error:
        print(error, file=progress)
        return 2
    except Exception:
        print(f"The run stopped on an error. See {log}", file=progress)
        raise
    if result is None:
        print(f"The DAG failed. See {log}", file=progress)
        return 1
    if given.audit:
        print("\nFrom the next run on, verdicts include the audit's checks.", file=output)
        return 0

    analysis = analysis_of(Artifact.open(store, Paths(study.name).artifact("report", result["key"])))
    print(f"\n{format_analysis(analysis, truth)}", file=output)
    return 0


def answers(text: str) -> dict[str, Any]:
    with suppress(ValueError):
        if isinstance(found := json.loads(text), dict):
            return found
    raise argparse.ArgumentTypeError("""give a JSON object, such as '{"model": "words"}'""")


def embed_airflow(study: Path, store: Store, retries: int) -> None:
    """Call before importing Airflow. Settings for another Airflow are dropped, so its database is safe."""
    for name in [name for name in os.environ if name.startswith("AIRFLOW_")]:
        del os.environ[name]
    follow_airflow(store.local("airflow"))
    os.environ.update(
        own_airflow(store.local("airflow"), study, store),
        WHYSTARS_RETRIES=str(max(retries, 0)),
        WHYSTARS_RETRY_SECONDS="2",  # Someone is waiting.
    )


def send_output_to(log: Path) -> tuple[TextIO, TextIO]:
    """Returns the real output and error streams. All else goes to the log, until the process ends."""
    output, errors = (os.fdopen(os.dup(number), "w", buffering=1) for number in (1, 2))
    with log.open("a") as file:
        for number in (1, 2):
            os.dup2(file.fileno(), number)
    return output, errors


def run_dag(dag_id: str, conf: dict[str, Any], progress: TextIO) -> dict[str, Any] | None:
    """Run every task in this process, with a line for each. Returns its links, or None if it fails."""
    from airflow.dag_processing.dagbag import DagBag
    from airflow.sdk.exceptions import ParamValidationError
    from airflow.utils.db import upgradedb

    upgradedb()
    dag: Any = DagBag(folder("dags")).dags[dag_id]
    for name in conf.keys() & dag.params.keys():
        try:
            copy(dag.params.get_param(name)).resolve(conf[name])
        except ParamValidationError as error:
            raise InputError(f"--conf: {name}: {str(error).splitlines()[0]}.") from None
    last, result = time.monotonic(), dict[str, Any]()

    def announce(context: Any) -> None:
        nonlocal last
        task, error = context["task"], context.get("exception")
        seconds, last = time.monotonic() - last, time.monotonic()
        result.update(getattr(task, "result", {}))
        name = f"{task.task_id} {task.share}"
        print(printable(f"  {name:<36}{f'failed: {error}' if error else f'{seconds:5.1f} s'}"), file=progress)

    for task in dag.tasks:
        task.on_success_callback = task.on_failure_callback = task.on_retry_callback = [announce]
    return result if dag.test(run_conf=conf).state == "success" else None


if __name__ == "__main__":
    with ExitStack() as stack:
        sys.exit(main(stack))
