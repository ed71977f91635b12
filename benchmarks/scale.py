"""Time and peak memory of a first night and of the next, with 1% more reviews, through each interface.

Each night is a fresh process, and the first has an empty home. The next night's file is written anew, as an
export would be. A stage's seconds run from the end of the stage before it to its last stored file.
"""

import tempfile
import time
from itertools import product
from pathlib import Path

import yaml

from benchmarks.common import parser, spawned
from benchmarks.reviews import SHAPES
from causal_tasks.bundle import folder
from causal_tasks.stages.graph import STAGES
from causal_tasks.store import open_store
from causal_tasks.study import load_pack

ASPECTS = 5
ENDS = {
    "ingest": "snapshots",
    "gate": "gates",
    "split": "split",
    "encode": "encode",
    "label": "label",
    "effects": "estimate",
    "explain": "explain",
    "report": "report",
}
PYTHON = """
import sys, pandas, yaml
from causal_tasks import analyze
study = yaml.safe_load(open(sys.argv[1]))
analyze(pandas.read_csv(study.pop("sources")[0]["file"]), home=sys.argv[2], **study)
"""


def write_study(place: Path, pack: str, design: str = "review") -> Path:
    """Of the pack's first five aspects, over the file reviews.csv beside it."""
    aspects = [each.model_dump(mode="json", exclude_defaults=True) for each in load_pack(pack)[:ASPECTS]]
    sources = [{"file": str(place / "reviews.csv")}]
    study = {"name": "scale", "sources": sources, "design": design, "aspects": aspects}
    (path := place / "study.yaml").write_text(yaml.safe_dump(study))
    return path


def night(through: str, study: Path, home: Path) -> tuple[float, float, dict[str, float]]:
    """Seconds, the peak in GB, and seconds by stage."""
    if through == "stages":
        nightly = [name for name, stage in STAGES.items() if stage.runs != "on request"]
        runs = {stage: spawned("-m", "causal_tasks", stage, study, "--home", home)[1:] for stage in nightly}
        seconds = {f"{stage} ({peak:.1f} GB)": each for stage, (each, peak) in runs.items()}
        return sum(seconds.values()), max(each[1] for each in runs.values()), seconds
    commands: dict[str, list[str | Path]] = {
        "command": ["-m", "causal_tasks", "run", study, "--home", home],
        "python": ["-c", PYTHON, study, home],
        "dag": [folder("dags") / "run_once.py", study, "--home", home],
    }
    start = last = time.time()
    _, total, peak = spawned(*commands[through])
    stages = {}
    for stage, kept in ENDS.items():
        end = max(last, *(each.modified for each in open_store(home).entries(f"studies/scale/{kept}")))
        stages[stage], last = end - last, end
    return total, peak, stages | {"publish": start + total - last}


def main() -> None:
    arguments = parser(__doc__)
    arguments.set_defaults(home=None)
    arguments.add_argument("--reviews", type=int, nargs="+", default=[2_000, 70_000, 677_210])
    arguments.add_argument("--shapes", nargs="+", choices=SHAPES, default=["short"])
    arguments.add_argument("--design", default="review", choices=["review", "entity", "history"])
    arguments.add_argument(
        "--through", nargs="+", choices=["command", "python", "dag", "stages"], default=["command"]
    )
    given = arguments.parse_args()
    for shape, count, through in product(given.shapes, given.reviews, given.through):
        with tempfile.TemporaryDirectory() as scratch:
            place = Path(scratch)
            study, home = write_study(place, SHAPES[shape][1], given.design), given.home or place / "home"
            for name, size in (("first", count), ("next", count * 101 // 100)):
                spawned("-m", "benchmarks.reviews", given.data, shape, str(size), place / "reviews.csv")
                total, peak, stages = night(through, study, Path(home).absolute())
                parts = ", ".join(f"{stage} {seconds:.1f}" for stage, seconds in stages.items())
                print(
                    f"{shape} {size:,} {through} {name}: {total:.1f} s, {peak:.2f} GB ({parts})", flush=True
                )


if __name__ == "__main__":
    main()
