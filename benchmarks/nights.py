"""False stops: a year of honest nights through ingest and the gate.

With a file, its reviews arrive in the order of their dates. Without one, they are simulated. Every night
a few earlier reviews are edited, and a few deleted from the export.
"""

import argparse
import json
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from causal_tasks.errors import GateFailed, InputError
from causal_tasks.simulate.schools import simulate_schools
from causal_tasks.snapshots.gate import validate
from causal_tasks.snapshots.ingest import ingest
from causal_tasks.store import open_store
from causal_tasks.study import build_study

HISTORY = 1_000
ROLLING_NIGHTS = 7


def year(reviews: pd.DataFrame, nights: int, usual: int, mode: str | None, seed: int) -> dict[str, object]:
    """A night's size varies threefold about the `usual`. An appended export holds the last week."""
    random = np.random.default_rng(seed)
    ends = HISTORY + np.cumsum([0, *random.poisson(usual * random.lognormal(-0.3, 0.8, nights))])
    reviews = reviews.sort_values("date", kind="stable").tail(ends[-1]).reset_index(drop=True)
    reviews["id"], stops, held, gone = reviews.index, [], 0, list[int]()
    with TemporaryDirectory() as folder:
        study = build_study({"name": "year", "sources": [{"file": "r.csv", "mode": mode}]}, Path(folder))
        store = open_store(Path(folder, "home"))
        for night, end in enumerate(ends[ends <= len(reviews)]):
            gone += list(random.integers(1, end, random.poisson(0.5)))
            reviews.loc[random.integers(end, size=random.poisson(0.5)), "text"] += " Updated."
            start = ends[night - ROLLING_NIGHTS] if mode == "append" and night >= ROLLING_NIGHTS else 0
            reviews[start:end].drop(gone, errors="ignore").to_csv(Path(folder, "r.csv"), index=False)
            try:
                done = ingest(study, store)
                held = max(held, sum(burst["reviews"] for burst in done.held))
                validate(study, store, done.snapshot)
            except InputError as error:
                stops.append(f"night {night}: {error}"[:300])
                if isinstance(error, GateFailed):
                    validate(study, store, done.snapshot, accept=True)
    return {"mode": mode, "nights": night, "reviews": int(end), "most_held": held, "stops": stops}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", nargs="?", type=Path, help="a CSV with entity, date, rating and text")
    parser.add_argument("--nights", type=int, default=365)
    parser.add_argument("--usual", type=int, default=20, help="new reviews a night")
    parser.add_argument("--mode", choices=("append", "replace"))
    parser.add_argument("--seed", type=int, default=0)
    given = parser.parse_args()
    reviews = (
        pd.read_csv(given.file)
        if given.file
        else simulate_schools(1500, seed=given.seed, level="review").reviews
    )
    columns = ["entity", "date", "rating", "text"]
    print(json.dumps(year(reviews[columns], given.nights, given.usual, given.mode, given.seed), indent=1))


if __name__ == "__main__":
    main()
