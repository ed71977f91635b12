"""Writes `format-1.tar.xz`: a project with two nights in its home, as the released whystars leaves it.

Run it with the release 251f809 on PYTHONPATH, and never with later code:

    python tests/released/make_home.py /tmp/project
"""

import json
import subprocess
import sys
import tarfile
from pathlib import Path

from causal_tasks.simulate.schools import simulate_schools

STUDY = """\
name: schools
sources:
  - {file: export.csv, mode: append}
model: words
aspects:
  - {name: bullying, contrast: mention, keywords: [bully]}
"""


def make(project: Path) -> None:
    reviews = simulate_schools(55, seed=3, level="review").reviews.sort_values("date", ignore_index=True)[
        :500
    ]
    # With no id, a review is known by what it holds, which is the hardest case for a later release.
    export = reviews[["entity", "date", "rating", "text"]].assign(author=[f"writer {n}" for n in range(500)])
    export.loc[::3, "author"] = None
    export.loc[[60, 280], "text"] += " Write to parent@example.com or call 202-555-0143."
    project.mkdir()
    (project / "study.yaml").write_text(STUDY)
    export.to_csv(project / "all.csv", index=False)
    for rows in (export[:160], export[120:420]):
        rows.to_csv(project / "export.csv", index=False)
        command = [sys.executable, "-m", "causal_tasks", "run", "study.yaml", "--json"]
        result = json.loads(subprocess.run(command, cwd=project, check=True, stdout=subprocess.PIPE).stdout)
    expected = {"snapshot": result["snapshot"], "estimate": result["effects"][0]["estimate"]}
    (project / "expected.json").write_text(json.dumps(expected))
    with tarfile.open(Path(__file__).with_name("format-1.tar.xz"), "w:xz") as archive:
        archive.add(project, "project")


if __name__ == "__main__":
    make(Path(sys.argv[1]))
