"""A digest of just the code that some functions can reach, so that only a change to it discards their work.

The source is read, and never imported. Starting from a function, each name that it uses is followed to its
definition, as is a string such as "causal_tasks.checks.fit:balance". Comments, docstrings and the types in
signatures do not count. The queries and templates that the code names do.
"""

import ast
import re
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from importlib import metadata
from pathlib import Path

from causal_tasks.bundle import PACKAGE, folder
from causal_tasks.store import checksum

# These decide where work is kept and when it runs, and never what it comes to.
_PLUMBING = re.compile(
    r"causal_tasks\.(bundle|errors|home(?!\.history)|store|study|snapshots\.gate|stages\.(job|graph|code))\b"
)
_REFERENCE = re.compile(r"(causal_tasks[\w.]+):(\w+)")
# The libraries that can change a result, by the names under which they are imported.
LIBRARIES = {
    **{
        name: name for name in ("captum", "duckdb", "faker", "numpy", "pandas", "scipy", "simplemma", "torch")
    },
    **{"sklearn": "scikit-learn", "Stemmer": "pystemmer", "transformers": "transformers"},
    "vaderSentiment": "vadersentiment",
}
# Where pods do the heavy work, Airflow's own machine has none of these.
POD_ONLY = {"captum", "torch", "transformers"}


@dataclass(frozen=True)
class Code:
    digest: str
    libraries: tuple[str, ...]


class _Module:
    """`defined` has the statements that make each top-level name, and `imported` where any other is from."""

    def __init__(self, path: Path) -> None:
        self.path, tree = path, ast.parse(path.read_bytes())
        self.defined: dict[str, list[ast.stmt]] = defaultdict(list)
        self.imported: dict[str, tuple[str, str]] = {}
        for node in ast.walk(tree):
            if isinstance(node, ast.ImportFrom):
                self.imported |= {
                    each.asname or each.name: (node.module or "", each.name) for each in node.names
                }
            elif isinstance(node, ast.Import):
                self.imported |= {
                    each.asname or each.name.split(".")[0]: (each.name, "") for each in node.names
                }
            elif isinstance(node, ast.arg):
                node.annotation = None
            elif isinstance(node, ast.FunctionDef):
                node.returns = None
            if isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef) and ast.get_docstring(node):
                node.body = node.body[1:]
        for node in tree.body:
            if isinstance(node, ast.FunctionDef | ast.ClassDef):
                self.defined[node.name].append(node)
            elif not isinstance(node, ast.Import | ast.ImportFrom):
                made = [
                    each.id
                    for each in ast.walk(node)
                    if isinstance(each, ast.Name) and isinstance(each.ctx, ast.Store)
                ]
                # A statement that makes no name, filed under "", counts for all who use the module.
                for name in made or [""]:
                    self.defined[name].append(node)


@cache
def _module(name: str) -> _Module | None:
    stem = PACKAGE.parent.joinpath(*name.split("."))
    paths = [path for path in (stem.with_suffix(".py"), stem / "__init__.py") if path.is_file()]
    return _Module(paths[0]) if paths else None


@cache
def code_of(*references: str) -> Code:
    """Each reference is `module:name`. One that names nothing adds nothing."""
    waiting = [(found[1], found[2]) for each in references if (found := _REFERENCE.fullmatch(each))]
    seen, texts, libraries = set[tuple[str, str]](), set[str](), set[str]()
    while waiting:
        where, name = place = waiting.pop()
        if (top := where.partition(".")[0]) in LIBRARIES:
            libraries.add(LIBRARIES[top])
        if top == "causal_tasks" and place not in seen and not _PLUMBING.match(where):
            seen.add(place)
            own, further = _definition(where, name)
            texts |= own
            waiting += further
    return Code(checksum("\0".join(sorted(texts)).encode()), tuple(sorted(libraries)))


@cache
def _definition(where: str, name: str) -> tuple[set[str], list[tuple[str, str]]]:
    """The texts that define a name, and the names that they use."""
    if (module := _module(where)) is None:
        return set(), []
    if name not in module.defined:
        return set(), [module.imported[name]] if name in module.imported else []
    texts, used = {ast.unparse(node) for node in module.defined[name]}, [(where, "")]
    for node in (inner for outer in module.defined[name] for inner in ast.walk(outer)):
        if isinstance(node, ast.Name):
            used.append((where, node.id))
        elif isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name):
            if origin := module.imported.get(node.value.id):  # It may be a module, and this a name in it.
                used.append((".".join(filter(None, origin)), node.attr))
        elif isinstance(node, ast.Constant) and (found := _REFERENCE.fullmatch(str(node.value))):
            used.append((found[1], found[2]))
        elif isinstance(node, ast.Call):
            texts |= _files(module, node)
    # Templates can call anything in a module that they are handed whole.
    if any("PackageLoader" in text for text in texts):
        siblings = (f"{where.rpartition('.')[0]}.{path.stem}" for path in module.path.parent.glob("*.py"))
        used += [(each, own) for each in siblings if (sibling := _module(each)) for own in sibling.defined]
    return texts, used


def _files(module: _Module, call: ast.Call) -> set[str]:
    """The templates that a call loads, or the queries that it may name, without their comments."""
    called = call.func.id if isinstance(call.func, ast.Name) else ""
    if called == "PackageLoader":
        return {path.read_text("utf-8") for path in (module.path.parent / "templates").iterdir()}
    if called != "query":
        return set()
    pattern = re.sub(r"\{.*\}", "*", ast.unparse(call.args[0]).removeprefix("f").strip("'"))
    queries = (path.read_text("utf-8") for path in folder("sql").glob(f"{pattern}.sql"))
    return {" ".join(re.sub("--.*", "", text).split()) for text in queries}


@cache
def installed_version(library: str) -> str | None:
    """Builds for the CPU and for CUDA count as one."""
    with suppress(metadata.PackageNotFoundError):
        return metadata.version(library).partition("+")[0]
    return None


@cache
def build() -> str:
    """A digest of the whole package, by which a pod and its sender know that they are the same."""
    own = [path for path in PACKAGE.rglob("*.py") if "bundled" not in path.relative_to(PACKAGE).parts]
    files = [*sorted(own), *sorted(folder("sql").iterdir())]
    versions = [installed_version(name) for name in sorted({*LIBRARIES.values()} - POD_ONLY)]
    return checksum(b"".join([*(path.read_bytes() for path in files), str(versions).encode()]))
