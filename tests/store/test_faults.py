"""Whole runs that are disturbed, against one that is not."""

import errno
import itertools
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from benchmarks.faults import state, write_study
from causal_tasks.errors import InputError
from causal_tasks.home.artifacts import Output
from causal_tasks.runners.local import open_job, run
from causal_tasks.stages.job import Job
from causal_tasks.store import open_store

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("faults")


@pytest.fixture(scope="module")
def study(folder):
    return write_study(folder)


@pytest.fixture(scope="module")
def undisturbed(study, folder):
    run(study, open_store(folder / "home"))
    found = state(study, folder / "home")
    assert found["effects"][0]["status"] == "ok"
    return found


def test_a_killed_run_loses_nothing_and_its_rerun_agrees():
    command = [sys.executable, "-m", "benchmarks.faults", "--kills", "3"]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout)["killed"] == 3


def test_a_full_disk_gets_a_message_and_the_rerun_agrees(study, undisturbed, tmp_path, monkeypatch):
    def disk_with_room_for(files):
        written = itertools.count()

        def fsync(descriptor):
            if next(written) >= files:
                os.ftruncate(descriptor, os.fstat(descriptor).st_size // 2)
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

        return fsync

    for files in (1, 3, 9, 14):
        with monkeypatch.context() as patch:
            patch.setattr(os, "fsync", disk_with_room_for(files))
            with pytest.raises(InputError, match="No space left"):
                run(study, open_store(tmp_path))
        assert state(study, tmp_path)["effects"] is None
        assert not list(tmp_path.rglob(".draft-*"))
    run(study, open_store(tmp_path))
    assert state(study, tmp_path) == undisturbed


def test_a_lost_connection_gets_a_message_and_the_rerun_agrees(
    folder, study, undisturbed, bucket, proxy, whystars
):
    for place in ("/snapshots/", "/train/"):
        down = []

        def fault(method, path, place=place, down=down):
            if down:
                return "request"
            if method == "PUT" and place in path and "/uses/" not in path:
                down.append(path)
                return "response"

        proxy.fault = fault
        done = whystars("run", folder / "study.yaml", "--home", bucket)
        assert (done.code, "Cannot reach s3://" in done.err) == (2, True)
        proxy.fault = lambda method, path: None
        assert state(study, bucket)["effects"] is None
    report = whystars("run", folder / "study.yaml", "--home", bucket, "--json").json["report"]
    assert state(study, bucket) == undisturbed
    store = open_store(bucket)
    assert b"</html>" in store.read(report.removeprefix(f"{bucket}/"))
    assert store.local("mlflow/mlflow.db").exists()


def test_two_runs_at_once_agree_with_one(folder, study, undisturbed, any_home):
    command = [
        sys.executable,
        "-m",
        "causal_tasks",
        "run",
        folder / "study.yaml",
        "--json",
        "--home",
        any_home,
    ]
    runs = [subprocess.Popen(command, stdout=subprocess.PIPE) for _ in range(2)]
    first, second = (json.loads(each.communicate()[0]) for each in runs)
    assert (first["report"], first["effects"]) == (second["report"], second["effects"])
    assert state(study, any_home) == undisturbed


def test_two_attempts_at_one_stage_never_mix_their_files(study, any_home):
    slow = open_job(study, open_store(any_home))

    def overtaken():
        quick = Job(study, slow.store, slow.snapshot)
        quick.stored("stage", [], lambda: Output({"by": "quick"}, {"a": b"quick", "b": b"quick"}))
        return Output({"by": "slow"}, {"a": b"slow", "b": b"slow"})

    found = slow.stored("stage", [], overtaken)
    assert {found.summary["by"], found.path("a").read_text(), found.path("b").read_text()} == {"quick"}
    assert len(slow.store.keys(found.folder)) == 3
