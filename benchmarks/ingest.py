"""Time and memory of `whystars ingest` and `whystars validate` on simulated reviews."""

import argparse
import json
import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from benchmarks.common import timed
from causal_tasks.simulate.schools import simulate_schools

ROWS_AT_ONCE = 20_000


def write_reviews(path: Path, rows: int) -> None:
    """Simulated texts, each made distinct, under new ids, authors, entities and times."""
    random, pool = np.random.default_rng(0), simulate_schools(1000, level="review").reviews
    for start in range(0, rows, ROWS_AT_ONCE):
        numbers = pd.Series(range(start, min(start + ROWS_AT_ONCE, rows))).astype("str")
        drawn = pool.sample(len(numbers), replace=True, random_state=random, ignore_index=True)
        columns = {
            "review_id": "r" + numbers,
            "author": "writer " + numbers,
            "entity": random.integers(rows // 20 + 1, size=len(numbers)),
            "date": pd.to_datetime(random.integers(15 * 10**8, 17 * 10**8, size=len(numbers)), unit="s"),
            "rating": drawn["rating"],
            "text": drawn["text"] + " Visit " + numbers + ".",
        }
        pd.DataFrame(columns).to_csv(path, mode="a", header=not start, index=False)


def measure(command: str, file: Path) -> dict[str, float]:
    arguments = [sys.executable, "-m", "causal_tasks", command, str(file), "--home", f"{file}.home"]
    process = subprocess.Popen(arguments, stdout=subprocess.DEVNULL)
    (_, status, usage), seconds = timed(lambda: os.wait4(process.pid, 0))
    if status:
        raise SystemExit(f"whystars {command} failed")
    return {
        "wall_seconds": round(seconds, 1),
        "cpu_seconds": round(usage.ru_utime + usage.ru_stime, 1),
        "peak_mb": round(usage.ru_maxrss * 1024 / 1e6),  # Linux counts it in KiB.
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", type=int, nargs="*", default=[100_000, 1_000_000])
    for rows in parser.parse_args().rows:
        with TemporaryDirectory() as folder:
            write_reviews(file := Path(folder, "reviews.csv"), rows)
            stages = {command: measure(command, file) for command in ("ingest", "validate")}
            print(json.dumps({"rows": rows, "file_mb": file.stat().st_size // 10**6, **stages}), flush=True)


if __name__ == "__main__":
    main()
