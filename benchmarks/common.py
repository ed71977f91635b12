"""What benchmarks share: their arguments, the public data sets, and timing."""

import argparse
import os
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pandas as pd


def parser(purpose: str | None) -> argparse.ArgumentParser:
    own = argparse.ArgumentParser(description=purpose)
    own.add_argument("data", type=Path, help="the folder with the data sets that docs/figures.md lists")
    own.add_argument("--home", default=".whystars", help="where vectors are cached (default: %(default)s)")
    return own


def read(folder: Path, name: str, **options: Any) -> pd.DataFrame:
    return pd.read_csv(folder / f"{name}.csv.gz", **options)


def timed(work: Callable[[], Any]) -> tuple[Any, float]:
    start = time.perf_counter()
    return work(), time.perf_counter() - start


def spawned(*arguments: str | Path) -> tuple[str, float, float]:
    """Run Python with these arguments. Gives its output, its seconds and its peak memory in GB."""
    start = time.perf_counter()
    with subprocess.Popen([sys.executable, *arguments], stdout=subprocess.PIPE, text=True) as child:
        assert child.stdout is not None
        output = child.stdout.read()
        _, status, usage = os.wait4(child.pid, 0)
    if status:
        raise SystemExit(f"Failed: {' '.join(map(str, arguments))}")
    return (
        output,
        time.perf_counter() - start,
        usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9,
    )
