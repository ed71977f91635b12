"""Time and memory of `whystars ingest` and `whystars validate` on simulated reviews, then with 1% more."""

import argparse
import json
import os
import subprocess
import sys
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from benchmarks.common import timed
from causal_tasks.simulate.schools import simulate_schools

ROWS_AT_ONCE = 20_000


def add_reviews(path: Path, pool: pd.DataFrame, first: int, rows: int) -> None:
    """Bring the file up to `rows`: the pool's texts, each made distinct, under new ids, authors and times."""
    random = np.random.default_rng(first)
    for start in range(first, rows, ROWS_AT_ONCE):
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
    parser.add_argument("rows", type=int, nargs="*", default=[70_000, 677_210])
    sizes, pool = parser.parse_args().rows, simulate_schools(1000, level="review").reviews
    for size in sizes:
        with TemporaryDirectory() as folder:
            file = Path(folder, "reviews.csv")
            for night, (first, rows) in enumerate(pairwise([0, size, size + size // 100]), 1):
                add_reviews(file, pool, first, rows)
                about = {"night": night, "rows": rows, "file_mb": file.stat().st_size // 10**6}
                stages = {command: measure(command, file) for command in ("ingest", "validate")}
                print(json.dumps(about | stages), flush=True)


if __name__ == "__main__":
    main()
