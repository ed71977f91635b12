"""A job is a study on one snapshot. Each of its stages stores its work under a key made from its inputs."""

import io
import json
import secrets
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path
from threading import Lock
from typing import Any, Self, TypeAlias, TypeVar

import numpy as np
import pandas as pd
import xxhash
from safetensors import numpy as safetensors

from causal_tasks import bundle
from causal_tasks.quality.results import Gate
from causal_tasks.stages.leases import claim, gathering_needs, need, renewing
from causal_tasks.stages.snapshots import Snapshot, study_key
from causal_tasks.stages.validate import validate
from causal_tasks.store import Store, document
from causal_tasks.study import Study

MANIFEST = "manifest.json"
USES = "uses"

Made = TypeVar("Made")
Content: TypeAlias = bytes | pd.DataFrame | dict[str, np.ndarray]


class Unfinished(Exception):
    pass


@dataclass(frozen=True)
class Output:
    """What a stage made: a small JSON summary, and files by name."""

    summary: dict[str, Any]
    files: dict[str, Content] = field(default_factory=dict)


@dataclass(frozen=True)
class Artifact:
    """A stage's finished work. `fresh` means that this job made it, and `files` is a folder."""

    store: Store
    folder: str
    key: str
    summary: dict[str, Any]
    files: str
    fresh: bool = False

    @classmethod
    def open(cls, store: Store, folder: str, fresh: bool = False) -> Self:
        manifest = store.read_json(f"{folder}/{MANIFEST}")
        files = f"{folder}/{manifest['attempt']}" if "attempt" in manifest else folder
        return cls(store, folder, folder.rpartition("/")[2], manifest["summary"], files, fresh)

    def path(self, name: str) -> Path:
        return self.store.path(f"{self.files}/{name}")

    def url(self, name: str) -> str:
        return self.store.url(f"{self.files}/{name}")

    def table(self, name: str, columns: list[str] | None = None) -> pd.DataFrame:
        return pd.read_parquet(self.path(name), columns=columns)

    def arrays(self, name: str) -> dict[str, np.ndarray]:
        return safetensors.load_file(self.path(name))


@dataclass(frozen=True)
class Job:
    """Without `computes`, a stage that has not finished raises Unfinished."""

    study: Study
    store: Store
    snapshot: Snapshot
    computes: bool = True
    _made: dict[Hashable, Any] = field(default_factory=dict, repr=False, compare=False)
    _locks: dict[Hashable, Lock] = field(default_factory=dict, repr=False, compare=False)

    @cached_property
    def gate(self) -> Gate:
        """Raises InputError unless the snapshot has passed."""
        return validate(self.study, self.store, self.snapshot)

    def key(self, stage: str, inputs: list[Any]) -> str:
        return digest([stage, self.study.revision, inputs])

    def once(self, name: Hashable, make: Callable[[], Made]) -> Made:
        """What `make` gives, made once for all the job's stages and threads. It must not be changed."""
        with self._locks.setdefault(name, Lock()):
            if name not in self._made:
                self._made[name] = make()
        made: Made = self._made[name]
        return made

    def stored(self, stage: str, inputs: list[Any], compute: Callable[[], Output]) -> Artifact:
        """The stage's work for these inputs, computed only if no run has finished it before."""
        key = self.key(stage, inputs)
        folder = study_key(self.study, f"{stage}/{key}")

        def find() -> Artifact:
            use = study_key(self.study, f"{USES}/{self.snapshot.id}/{stage}/{key}")
            claim(self.store, use)
            if fresh := not self.store.exists(f"{folder}/{MANIFEST}"):
                if not self.computes:
                    raise Unfinished(stage)
                with renewing(self.store, use), gathering_needs() as needs:
                    self._finish(folder, compute(), needs)
            return Artifact.open(self.store, folder, fresh)

        need(folder)
        return self.once(key, find)

    def _finish(self, folder: str, output: Output, needs: set[str]) -> None:
        """Each attempt writes files of its own. The first to create the manifest is the one that all read."""
        attempt = secrets.token_hex(4)
        files = {f"{folder}/{attempt}/{name}": content for name, content in output.files.items()}
        for key, content in files.items():
            self.store.write(key, _as_bytes(content))
        manifest = {
            "snapshot": self.snapshot.id,
            "attempt": attempt,
            "needs": sorted(needs),
            "summary": output.summary,
        }
        if not self.store.create(f"{folder}/{MANIFEST}", document(manifest)):
            self.store.delete(list(files))


def digest(inputs: list[Any]) -> str:
    return xxhash.xxh3_128_hexdigest(json.dumps([code_version(), inputs], sort_keys=True).encode())[:20]


def _as_bytes(content: Content) -> bytes:
    if isinstance(content, pd.DataFrame):
        # A dictionary of numbers, or of texts that are all distinct, takes long to make and saves nothing.
        content.to_parquet(buffer := io.BytesIO(), index=False, compression="zstd", use_dictionary=False)
        return buffer.getvalue()
    if isinstance(content, dict):
        return safetensors.save({name: np.asarray(value, order="C") for name, value in content.items()})
    return content


@cache
def code_version() -> str:
    """A digest of the package's source and queries, so that no result outlives the code that made it."""
    source = xxhash.xxh3_64()
    own = [
        path
        for path in bundle.PACKAGE.rglob("*.*")
        if "bundled" not in path.relative_to(bundle.PACKAGE).parts
    ]
    for path in [*sorted(own), *sorted(bundle.folder("sql").iterdir())]:
        if path.suffix in (".py", ".sql", ".html", ".css", ".svg", ".j2"):
            source.update(path.read_bytes())
    return source.hexdigest()
