"""The demo: a study that scrapes a local site of simulated school reviews, whose true effects are known."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from causal_tasks.simulate.schools import simulate_schools
from causal_tasks.simulate.site import Site, serving, site_rows
from causal_tasks.store import open_store

PAGE_SIZE = 500
STUDY = """\
# Simulated reviews, from a local site that is up only while the demo runs.
name: demo
sources:
  - name: the demo site  # Its port changes from run to run.
    pages: [{url}/json-ld]
    rate: null
design: entity
aspects: schools
segments: [school_type]
"""


@dataclass(frozen=True)
class Demo:
    study: Path
    truth: dict[str, float]


@contextmanager
def running_demo(folder: Path, schools: int = 1500) -> Iterator[Demo]:
    """Serves the site, and writes its study into `folder`."""
    simulation, files = simulate_schools(schools), open_store(folder)
    with serving(Site(site_rows(simulation.reviews), page_size=PAGE_SIZE)) as site:
        files.write("study.yaml", STUDY.format(url=site.url).encode())
        yield Demo(files.path("study.yaml"), simulation.truth)
