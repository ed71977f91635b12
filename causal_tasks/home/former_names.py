"""Finding a study that the first release stored under another name.

It left out the letters of a file's name that are not ASCII. A digest of them now follows what is left.
"""

import re

from causal_tasks.home.paths import Paths
from causal_tasks.store import Store
from causal_tasks.study import Study


def former_name(store: Store, study: Study) -> str | None:
    """The name without its digest, if the study has no snapshot and one of that name has these sources."""
    found = re.fullmatch(r"(.+)-[0-9a-f]{8}", study.name)
    if not found or store.keys(Paths(study.name).snapshots):
        return None
    keys = store.keys(Paths(found[1]).snapshots)
    if not keys:
        return None
    first, last = (store.read_json(keys[place])["sources"] for place in (0, -1))
    is_released = not any("reading" in source for source in first.values())
    return found[1] if is_released and last.keys() & {source.name for source in study.sources} else None
