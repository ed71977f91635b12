import os
import subprocess
import sys

import pandas as pd
import pytest

from causal_tasks.errors import InputError
from causal_tasks.snapshots.gate import validate
from causal_tasks.snapshots.ingest import ingest
from causal_tasks.store import open_store
from causal_tasks.study import Study

STUDY = Study(name="inn")
SCRIPT = """
import sys
from causal_tasks.snapshots.choice import find_snapshot
from causal_tasks.snapshots.gate import validate
from causal_tasks.store import open_store
from causal_tasks.study import Study
study, store = Study(name="inn"), open_store(sys.argv[1])
print(validate(study, store, find_snapshot(store, study)).passed, "great_expectations" in sys.modules)
"""


@pytest.mark.parametrize(
    ("ratings", "message"),
    [([5, 5], "same rating"), ([1, 2, 0, 0], r"2 of 4 rows.*outside the scale.*line 3.*`scale`")],
)
def test_a_failed_gate_names_the_cause_every_time(tmp_path, ratings, message):
    store = open_store(tmp_path)
    snapshot = ingest(STUDY, store, pd.DataFrame({"rating": ratings, "text": "Fine"})).snapshot
    for _ in range(2):
        with pytest.raises(InputError, match=message):
            validate(STUDY, store, snapshot)


def test_the_gate_is_silent_leaves_the_user_folder_alone_and_runs_once(tmp_path):
    ingest(STUDY, open_store(tmp_path / "store"), pd.DataFrame({"rating": [1, 5], "text": "Fine"}))
    (home := tmp_path / "user").mkdir()
    command, env = [sys.executable, "-c", SCRIPT, tmp_path / "store"], os.environ | {"HOME": str(home)}
    runs = [subprocess.run(command, env=env, capture_output=True, text=True) for _ in range(2)]
    assert [(run.stdout, run.stderr) for run in runs] == [("True True\n", ""), ("True False\n", "")]
    assert not list(home.iterdir())
