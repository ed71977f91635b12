"""A job is a study on one snapshot. Each of its stages stores its work under a key made from its inputs."""

import json
import logging
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from functools import cache, cached_property
from threading import Lock
from typing import Any, TypeVar

import xxhash

from causal_tasks import bundle
from causal_tasks.errors import InputError
from causal_tasks.home.artifacts import MANIFEST, Artifact, Content, Output, save
from causal_tasks.home.leases import claim, gathering_needs, need, renewing
from causal_tasks.home.manifests import Snapshot, read_manifest
from causal_tasks.home.parts import study_key
from causal_tasks.results.gate import Gate
from causal_tasks.snapshots.gate import validate
from causal_tasks.store import Lost, Store
from causal_tasks.study import Study

__all__ = ["MANIFEST", "USES", "Artifact", "Content", "Job", "Output", "Unfinished", "code_version", "digest"]

USES = "uses"

Made = TypeVar("Made")

log = logging.getLogger(__name__)


class Unfinished(Exception):
    pass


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
        """The stage's work for these inputs, computed unless a run has finished it and it is intact."""
        key = self.key(stage, inputs)
        folder = study_key(self.study, f"{stage}/{key}")

        def find() -> Artifact:
            use = study_key(self.study, f"{USES}/{self.snapshot.id}/{stage}/{key}")
            claim(self.store, use)
            if found := self._finished(folder):
                return found
            if not self.computes:
                raise Unfinished(stage)
            with renewing(self.store, use), gathering_needs() as needs:
                save(self.store, folder, compute(), self.snapshot.id, needs)
            self._refuse_erased(folder)
            return Artifact.open(self.store, folder, fresh=True)

        need(folder)
        return self.once(key, find)

    def _finished(self, folder: str) -> Artifact | None:
        """Damaged work loses its manifest, and so is unfinished for every process."""
        if self.store.exists(manifest := f"{folder}/{MANIFEST}"):
            try:
                return Artifact.open(self.store, folder).verified()
            except Lost:
                log.warning("%s is damaged, so it is computed again", self.store.url(folder))
                self.store.delete([manifest])
        return None

    def _refuse_erased(self, folder: str) -> None:
        """A job that began before an erasure still has the erased words in memory."""
        if read_manifest(self.store, self.study, self.snapshot.id)["digest"] != self.snapshot.digest:
            self.store.delete(self.store.keys(folder))
            raise InputError(
                f"Reviews were erased from snapshot {self.snapshot.id} meanwhile. Run this again."
            )


def digest(inputs: list[Any]) -> str:
    return xxhash.xxh3_128_hexdigest(json.dumps([code_version(), inputs], sort_keys=True).encode())[:20]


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
