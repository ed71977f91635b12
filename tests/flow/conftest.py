import shutil

import pytest

from causal_tasks.bundle import PACKAGE, folder


@pytest.fixture
def source(tmp_path):
    """A copy of the source, to be edited."""
    for each in (PACKAGE, *map(folder, ("sql", "dags", "plugins"))):
        shutil.copytree(each, tmp_path / "source" / each.name)
    return tmp_path / "source"
