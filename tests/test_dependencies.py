import ast
import re
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

from packaging.utils import canonicalize_name

ROOT = Path(__file__).parents[1]


def imported(path):
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (each.name.partition(".")[0] for each in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield node.module.partition(".")[0]


def test_every_package_that_the_source_imports_is_declared():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    extras = [
        each for name, group in project["optional-dependencies"].items() if name != "dev" for each in group
    ]
    declared = {canonicalize_name(re.match(r"[\w.-]+", each)[0]) for each in project["dependencies"] + extras}
    files = [path for folder in ("causal_tasks", "dags", "plugins") for path in (ROOT / folder).rglob("*.py")]
    own = {"causal_tasks", *(path.stem for path in (ROOT / "plugins").iterdir())}
    used = {name for path in files for name in imported(path)} - own - sys.stdlib_module_names
    providers = packages_distributions()
    assert [
        name
        for name in sorted(used)
        if not declared & set(map(canonicalize_name, providers.get(name, [name])))
    ] == []
