"""Kill a second night's run at random points. Nothing may be half written or lost, and a rerun must agree.

Half of the kills come at a random moment, and half just before a random one of the run's file operations.
"""

import argparse
import json
import multiprocessing
import os
import random
import shutil
import signal
import sqlite3
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import closing, suppress
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

import pandas as pd
from safetensors.numpy import load_file

from causal_tasks.home.manifests import list_snapshots
from causal_tasks.home.reports import published
from causal_tasks.runners.local import run
from causal_tasks.simulate.schools import simulate_schools
from causal_tasks.snapshots.reviews import load_reviews
from causal_tasks.store import open_store
from causal_tasks.study import Study, load_study

STUDY = """\
name: faults
sources: [{file: reviews.csv}]
model: words
aspects: [{name: bullying, contrast: mention, keywords: [bully, teasing, picked on, harassment]}]
"""
_READERS: dict[str, Callable[[Path], Any]] = {
    ".json": lambda path: json.loads(path.read_bytes()),
    ".parquet": pd.read_parquet,
    ".safetensors": load_file,
}


def write_study(folder: Path, share: float = 1.0) -> Study:
    """A small study, with that share of its reviews."""
    reviews = simulate_schools(60, seed=3, level="review").reviews
    reviews[: int(share * len(reviews))].to_csv(folder / "reviews.csv", index=False)
    (folder / "study.yaml").write_text(STUDY)
    return load_study(folder / "study.yaml")


def state(study: Study, home: str | Path) -> dict[str, Any]:
    """What a reader finds. Raises if any visible file is cut short."""
    store = open_store(home)
    for key in store.keys("studies"):
        _READERS.get(Path(key).suffix, Path.read_bytes)(store.path(key))
    current = published(store, study.name)
    return {
        "snapshots": [load_reviews(store, study, each).to_csv() for each in list_snapshots(store, study)],
        "effects": current and [effect.to_dict() for effect in current.effects],
    }


def forked(work: Callable[[], Any], kill_after: float | None = None) -> Any:
    """The result of `work` in a child process, or None if that was killed."""
    context = multiprocessing.get_context("fork")
    ours, theirs = context.Pipe(duplex=False)
    child = context.Process(target=lambda: theirs.send(work()))
    child.start()
    theirs.close()
    result = None
    if not ours.poll(kill_after):
        child.kill()
    with suppress(EOFError):
        result = ours.recv()
    child.join()
    assert child.exitcode in (0, -signal.SIGKILL), "The run failed"
    return result


def night(study: Study, home: Path, die_at: int | None = None) -> dict[str, Any]:
    operations, start = 0, time.perf_counter()

    def count(event: str, arguments: tuple[Any, ...]) -> None:
        nonlocal operations
        if event in ("open", "os.rename", "os.link", "os.remove") and str(home) in str(arguments[0]):
            operations += 1
            if operations == die_at:
                os.kill(os.getpid(), signal.SIGKILL)

    sys.addaudithook(count)
    run(study, open_store(home))
    return {"operations": operations, "seconds": time.perf_counter() - start, "modules": list(sys.modules)}


def logged(home: Path) -> list[str]:
    """The status of each result's run, once it is clear that no child or model version has a twin."""
    with closing(sqlite3.connect(home / "mlflow/mlflow.db")) as database:
        runs = database.execute("select run_uuid, name, status from runs").fetchall()
        children = dict(database.execute("select run_uuid, value from tags where key = 'mlflow.parentRunId'"))
        versions = [run for (run,) in database.execute("select run_id from model_versions")]
    assert len({name for _, name, _ in runs}) == len(runs), "A run has a twin"
    assert len(set(versions)) == len(versions), "A model version has a twin"
    return [status for run, _, status in runs if run not in children or status != "FINISHED"]


def trial(folder: Path, kills: int, seed: int) -> dict[str, int]:
    home, saved, chance = folder / "home", folder / "saved", random.Random(seed)
    study = write_study(folder, 0.9)
    # The parent only imports. Had it run anything, its children would inherit threads and connections.
    for module in forked(lambda: night(study, home))["modules"]:
        with suppress(ImportError):
            import_module(module)
    before = forked(lambda: state(study, home))
    shutil.copytree(home, saved)
    write_study(folder)
    whole = forked(lambda: night(study, home))
    after = forked(lambda: state(study, home))
    assert after["effects"][0]["status"] == "ok"
    assert after["effects"] != before["effects"]

    def recover() -> list[dict[str, Any]]:
        left = state(study, home)
        run(study, open_store(home))
        return [left, state(study, home)]

    tally = dict.fromkeys(["killed", "before the snapshot", "before publishing", "after publishing"], 0)
    while tally["killed"] < kills:
        shutil.rmtree(home)
        shutil.copytree(saved, home)
        if tally["killed"] % 2:
            ended = forked(lambda: night(study, home), chance.uniform(0, whole["seconds"]))
        else:
            ended = forked(partial(night, study, home, chance.randint(1, whole["operations"])))
        if ended:
            continue
        left, again = forked(recover)
        assert left["snapshots"] in (before["snapshots"], after["snapshots"]), "Reviews were lost"
        assert left["effects"] in (before["effects"], after["effects"]), "The published result was lost"
        assert again == after, "The rerun differs from an undisturbed run"
        assert logged(home) == ["FINISHED"] * 2, "MLflow has a twin or an unfinished run"
        tally["killed"] += 1
        if left["effects"] == after["effects"]:
            tally["after publishing"] += 1
        else:
            tally["before the snapshot" if left == before else "before publishing"] += 1
    return tally


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=50)
    parser.add_argument("--seed", type=int, default=0)
    given, start = parser.parse_args(), time.perf_counter()
    os.environ.pop("MLFLOW_TRACKING_URI", None)
    with tempfile.TemporaryDirectory() as folder:
        tally = trial(Path(folder).resolve(), given.kills, given.seed)
    cost = {"cpu_seconds": round(sum(os.times()[:4])), "wall_seconds": round(time.perf_counter() - start)}
    print(json.dumps(tally | cost))


if __name__ == "__main__":
    main()
