"""The demo's study: simulated school reviews whose true effects are known."""

from dataclasses import dataclass
from pathlib import Path

from causal_tasks.simulate.schools import simulate_schools
from causal_tasks.store import Store

STUDY = """\
# Simulated reviews, written by `whystars demo`.
name: demo
sources:
  - file: reviews.csv
design: entity
aspects: schools
segments: [school_type]
"""


@dataclass(frozen=True)
class Demo:
    study: Path
    truth: dict[str, float]


def prepare_demo(folder: Path, schools: int = 1500) -> Demo:
    simulation, files = simulate_schools(schools), Store(folder)
    files.write("reviews.csv", simulation.reviews.to_csv(index=False).encode())
    files.write("study.yaml", STUDY.encode())
    return Demo(files.path("study.yaml"), simulation.truth)
