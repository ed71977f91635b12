"""A job is a study on one snapshot. Each of its stages stores its work under a key made from its inputs."""

import json
import logging
import os
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from importlib import import_module
from threading import Lock
from types import ModuleType
from typing import Any, Self, TypeVar, cast

import xxhash
from pydantic_core import to_jsonable_python

from causal_tasks.errors import InputError, NotEstimable, suggest
from causal_tasks.home.artifacts import REFUSED, Artifact, Output, save
from causal_tasks.home.leases import claim, gathering_needs, need, renewing
from causal_tasks.home.lines import bearing_on_results, line_of
from causal_tasks.home.manifests import Snapshot, read_manifest
from causal_tasks.home.paths import MANIFEST, Paths
from causal_tasks.home.pins import pinned
from causal_tasks.labels.coverage import best_pack, with_keywords
from causal_tasks.models.interface import reference
from causal_tasks.snapshots.gate import validate
from causal_tasks.snapshots.reviews import load_reviews
from causal_tasks.stages.code import POD_ONLY, Code, code_of, installed_version
from causal_tasks.stages.graph import STAGES, Stage, leading_to
from causal_tasks.store import Lost, Store
from causal_tasks.study import Aspect, Study, load_pack
from causal_tasks.study.models import MODELS, Model
from causal_tasks.study.visible import showing, whole

Made = TypeVar("Made")

log = logging.getLogger(__name__)


class Unfinished(Exception):
    """A job that only looks for stored work has found none."""


@dataclass(frozen=True)
class Request:
    """What is asked of one stage. `part` is a share's position from 0, and the number of shares."""

    aspect: str | None = None
    part: tuple[int, int] = (0, 1)
    accept: bool = False
    trial: bool = False


@dataclass(frozen=True)
class Job:
    """Within a `stage`, the study shows only the settings that the stage may read.

    A job that never `computes` raises Unfinished where another would set to work.
    """

    study: Study
    store: Store
    snapshot: Snapshot
    computes: bool = True
    stage: str | None = None
    _made: dict[Hashable, Any] = field(default_factory=dict, repr=False, compare=False)
    _locks: dict[Hashable, Lock] = field(default_factory=dict, repr=False, compare=False)
    _found: dict[Hashable, Artifact] = field(default_factory=dict, repr=False, compare=False)

    @property
    def paths(self) -> Paths:
        return Paths(self.study.name)

    @property
    def pack(self) -> str | None:
        """The pack that was chosen for a study that names no aspects, at its first run."""

        def choose() -> dict[str, str]:
            self.require_gate()
            texts = load_reviews(self.store, whole(self.study), self.snapshot)["text"]
            return {"pack": best_pack(texts.sort_values())[0]}

        if self.study.aspects:
            return None
        return self.once("pack", lambda: (pinned(self.store, self.study.name, "pack", choose) or {})["pack"])

    @property
    def aspects(self) -> tuple[Aspect, ...]:
        pack = self.pack
        return self.once(
            "aspects", lambda: load_pack(pack) if pack else tuple(map(with_keywords, self.study.aspects))
        )

    def runs_of(self, stage: Stage) -> Sequence[str | None]:
        """The aspect of each run of a stage. One that runs once for the snapshot has None."""
        return [each.name for each in self.aspects] if stage.by_aspect else [None]

    def index_of(self, aspect: str) -> int:
        names = [each.name for each in self.aspects]
        if aspect not in names:
            raise InputError(f"The study has no aspect '{aspect}'. {suggest(aspect, names)}")
        return names.index(aspect)

    @property
    def settings(self) -> dict[str, Any]:
        """Every setting that bears on the result, with the defaults and the pack spelt out."""
        study = self._spelt_out()
        return study.model_dump(mode="json", include=bearing_on_results(study)) | {"pack": self.pack}

    @property
    def line(self) -> str:
        """Names what outlives a snapshot but not a change of settings: the trend, the alerts, the audit."""
        return self.once("line", lambda: line_of(self.store, self._spelt_out()))

    def _spelt_out(self) -> Study:
        study = whole(self.study)
        given = {"aspects": self.aspects, "sentiment": study.sentiment_model, "pack": self.pack or study.pack}
        return study.model_copy(update=given)

    def require_gate(self) -> None:
        """Raises GateFailed unless the snapshot has passed."""
        self.once("gate", lambda: validate(whole(self.study), self.store, self.snapshot))

    def with_settings(self, study: Study) -> Self:
        """The job under other settings for the cohort or the model. What both share is made once."""
        return replace(self, study=study, stage=None, _found={})

    def within(self, stage: str) -> Self:
        return replace(self, study=showing(self.study, self._visible(stage)), stage=stage)

    def artifact(self, stage: str, aspect: str | None = None) -> Artifact:
        """A stage's work. It is computed, after whatever it needs, unless it is stored and intact."""
        if self.stage and STAGES[stage] not in leading_to(self.stage):
            raise LookupError(f"The stage {self.stage} does not declare that it needs {stage}.")
        if (stage, aspect) not in self._found:
            job, module = self.within(stage), code_for(stage)
            compute = partial(module.compute, job, *([aspect] if STAGES[stage].by_aspect else []))
            self._found[stage, aspect] = self.stored(stage, self.inputs(stage, aspect), compute)
        need(self._found[stage, aspect].folder)
        return self._found[stage, aspect]

    def inputs(self, stage: str, aspect: str | None = None) -> list[Any]:
        """What a stage's key is made of: the work before it, its settings, its own `inputs`, and its code."""
        job, own = self.within(stage), STAGES[stage]
        before = [
            job.artifact(each.name, name).key
            for each in map(STAGES.__getitem__, own.needs)
            if each.stored
            for name in ([aspect] if own.by_aspect and each.by_aspect else job.runs_of(each))
        ]
        more = getattr(code_for(stage), "inputs", lambda *_: None)(job, *([aspect] if own.by_aspect else []))
        return [
            before,
            aspect,
            job.settings_of(stage),
            to_jsonable_python(more),
            self.versions(self.code(stage)),
        ]

    def settings_of(self, stage: str) -> Any:
        """The values of those that the stage itself declares, as JSON."""
        names = _with_models(whole(self.study), STAGES[stage].settings)
        values = [self.aspects if name == "aspects" else getattr(self.study, name) for name in names]
        return to_jsonable_python([values, [model.reads_vectors for model in _models(self.study, names)]])

    def code(self, stage: str, function: str = "compute") -> Code:
        """That of a function in the stage's file, with the parts of the model that the stage calls."""
        study = whole(self.study)
        model = study.model if "model" in self._visible(stage) else study.refit_model
        parts = (reference(model, part) for part in STAGES[stage].model_parts)
        return code_of(f"causal_tasks.stages.{stage}:{function}", *parts)

    def versions(self, code: Code) -> list[str | None]:
        return [
            code.digest,
            *(self.once(("version", name), partial(self._version, name)) for name in code.libraries),
        ]

    def _version(self, library: str) -> str | None:
        """Airflow's machine must reach the same keys as its pods, so it takes the versions that they pin."""
        version, key = installed_version(library), self.paths.version(library)
        if library in POD_ONLY and (not version or os.environ.get("WHYSTARS_PODS")):
            return self.store.read_json(key)["version"] if self.store.exists(key) else None
        return version

    def _visible(self, stage: str) -> list[str]:
        return _with_models(whole(self.study), [name for each in leading_to(stage) for name in each.settings])

    def once(self, name: Hashable, make: Callable[[], Made]) -> Made:
        """What `make` gives, made once for all the job's stages and threads. It must not be changed."""
        with self._locks.setdefault(name, Lock()):
            if name not in self._made:
                self._made[name] = make()
        return cast(Made, self._made[name])

    def key(self, kind: str, inputs: list[Any]) -> str:
        said = json.dumps([kind, self.study.revision, inputs], sort_keys=True)
        return xxhash.xxh3_128_hexdigest(said.encode())[:20]

    def stored(self, kind: str, inputs: list[Any], compute: Callable[[], Output]) -> Artifact:
        """Work of any kind under a key made of `inputs`. If `compute` raises NotEstimable, that is stored."""
        folder = self.paths.artifact(kind, self.key(kind, inputs))

        def find() -> Artifact:
            use = self.paths.use(self.snapshot.id, folder)
            claim(self.store, use)
            if found := self._finished(folder):
                return found
            if not self.computes:
                raise Unfinished(kind)
            with renewing(self.store, use), gathering_needs() as needs:
                try:
                    output = compute()
                except NotEstimable as reason:
                    output = Output({REFUSED: str(reason)})
                save(self.store, folder, output, self.snapshot.id, needs)
            self._refuse_erased(folder)
            return Artifact.open(self.store, folder, fresh=True)

        need(folder)
        return self.once(folder, find)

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


def code_for(stage: str) -> ModuleType:
    return import_module(f"causal_tasks.stages.{stage}")


def _models(study: Study, names: Sequence[str]) -> list[Model]:
    return [MODELS[getattr(study, name)] for name in names if name in ("model", "refit_model")]


def _with_models(study: Study, names: Sequence[str]) -> list[str]:
    """A stage that reads the name of a model also reads that model's own settings."""
    return [*names, *(name for model in _models(study, names) for name in model.settings)]
