"""Seconds to parse the DAG file beyond Airflow's own import, each time in a new process."""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from causal_tasks.bundle import folder

PARSE = """
import time
start = time.perf_counter()
from airflow.dag_processing.dagbag import DagBag
from airflow.sdk import DAG
imported = time.perf_counter()
bag = DagBag()
assert not bag.import_errors, bag.import_errors
print(len(bag.dags), imported - start, time.perf_counter() - imported)
"""


def measure(studies: int, pods: bool, repeats: int) -> str:
    with tempfile.TemporaryDirectory() as scratch:
        place = Path(scratch, "studies")
        place.mkdir()
        for number in range(studies):
            (place / f"study{number}.yaml").write_text("sources: [{file: reviews.csv}]\naspects: schools\n")
        env = {name: value for name, value in os.environ.items() if not name.startswith("AIRFLOW_")} | {
            "AIRFLOW_HOME": scratch,
            "AIRFLOW__CORE__DAGS_FOLDER": str(folder("dags")),
            "AIRFLOW__CORE__PLUGINS_FOLDER": str(folder("plugins")),
            "AIRFLOW__CORE__LOAD_EXAMPLES": "false",
            "WHYSTARS_STUDIES": str(place),
            "WHYSTARS_PODS": str(Path(scratch, "pods.yaml")) if pods else "",
        }
        printed = [subprocess.check_output([sys.executable, "-c", PARSE], env=env) for _ in range(repeats)]
    dags, airflow, parse = (
        statistics.median(float(out.split()[at]) for out in printed) for at in (-3, -2, -1)
    )
    return f"{studies:>7} {dags:>5.0f} {'on' if pods else 'off':>5} {airflow:>10.2f} {parse:>8.2f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=5, help="default: %(default)s")
    repeats = parser.parse_args().repeats
    print("studies  DAGs  pods  Airflow s  parse s")
    for studies, pods in ((1, False), (1, True), (10, False)):
        print(measure(studies, pods, repeats), flush=True)


if __name__ == "__main__":
    main()
