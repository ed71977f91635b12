"""The recipes and the diagram in docs/architecture.md, as they are written there."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

from causal_tasks.stages.graph import diagram
from causal_tasks.study import load_pack

TESTS = Path(__file__).parents[1]
MANUAL = (TESTS.parent / "docs" / "architecture.md").read_text()
# The last line of each list.
ENDS = {
    "causal_tasks/study/models.py": "    )\n}\n",
    "causal_tasks/checks/verdict.py": ")\n\n\ndef ",
    "causal_tasks/stages/graph.py": ")\n# fmt: on",
}
COMMAND = "import sys; from causal_tasks.cli import main; sys.exit(main(sys.argv[1:]))"


def test_the_diagram_is_the_graph():
    assert f"```mermaid\n{diagram()}\n```" in MANUAL


def test_a_model_a_check_and_a_stage_each_take_one_file_and_one_line(source, by_review):
    files = re.findall(r"```python\n# (\S+)\n(.*?)```", MANUAL, re.DOTALL)
    lines = re.findall(r"^Add `(.+?)` to `(\S+)`", MANUAL, re.MULTILINE)
    assert len(files) == len(lines) == 3
    for name, code in files:
        (source / name).write_text(code)
    for line, name in lines:
        before, end, after = (source / name).read_text().partition(ENDS[name])
        (source / name).write_text(f"{before}{line}\n{end}{after}")
    by_review.reviews[:1500].to_csv(source / "reviews.csv", index=False)
    study = {"sources": [{"file": "reviews.csv"}], "model": "average"}
    study["aspects"] = [each.model_dump() for each in load_pack("schools") if each.name == "administration"]
    (source / "toy.yaml").write_text(json.dumps(study))

    def run(*arguments, **env):
        env = os.environ | {"PYTHONPATH": str(source)} | env
        done = subprocess.run(
            [sys.executable, *arguments], cwd=source, env=env, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    (effect,) = json.loads(run("-c", COMMAND, "run", "toy.yaml", "--json"))["effects"]
    assert effect["status"] == "ok", effect["reason"]
    assert {check["name"]: check["status"] for check in effect["checks"]}["size"] == "warn"
    assert effect["verdict"]["level"] != "solid"
    assert len(list((source / ".whystars/studies/toy/count").iterdir())) == 1
    assert json.loads(run("-c", COMMAND, "count", "toy.yaml", "--json"))["reviews"] == 1500

    run(
        TESTS / "airflow" / "describe_dags.py",
        "dags.json",
        AIRFLOW_HOME=str(source / "airflow"),
        AIRFLOW__CORE__DAGS_FOLDER=str(source / "dags"),
        AIRFLOW__CORE__PLUGINS_FOLDER=str(source / "plugins"),
        AIRFLOW__CORE__LOAD_EXAMPLES="false",
        WHYSTARS_STUDIES=str(source / "toy.yaml"),
    )
    dag = json.loads((source / "dags.json").read_text())["dags"]["whystars_toy"]
    assert dag["tasks"]["count"]["upstream"] == ["label"]
    assert "average" in dag["form"]["model"]["schema"]["enum"]
