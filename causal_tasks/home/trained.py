"""Where a result's trained models are. Reading them needs neither torch nor the study's settings."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import pandas as pd

from causal_tasks.errors import Damaged
from causal_tasks.home.artifacts import Artifact, Output
from causal_tasks.home.reports import Result
from causal_tasks.models.description import DESCRIPTION, WEIGHTS
from causal_tasks.stages.job import USES, Job
from causal_tasks.stages.label import aspects_of
from causal_tasks.stages.report import report
from causal_tasks.stages.train import train
from causal_tasks.store import Lost, Store

HELD_OUT = "held_out.parquet"


def models(job: Job) -> Artifact:
    """Its summary has the folders of the `report`, and under `trained` of each aspect with a model of text.

    It needs them all, so whatever keeps it from `prune` keeps them too.
    """

    def compute() -> Output:
        trained = {aspect.name: train(job, aspect.name) for aspect in aspects_of(job)}
        folders = {name: each.folder for name, each in trained.items() if "borrowed" in each.summary}
        return Output({"report": report(job).folder, "trained": folders})

    return job.stored("models", [report(job).key], compute)


@dataclass(frozen=True)
class Trained:
    """A result's models, by aspect."""

    store: Store
    folders: dict[str, str]

    @classmethod
    def of(cls, store: Store, study: str, result: Result) -> Self:
        """Empty for a result that was never published, even as a trial."""
        for use in store.keys(f"studies/{study}/{USES}/{result.snapshot}/models"):
            folder = f"studies/{study}/models/{use.rpartition('/')[2]}"
            with suppress(Lost):
                if (found := Artifact.open(store, folder).summary)["report"] == result.folder:
                    return cls(store, found["trained"])
        return cls(store, {})

    def held_out(self, aspect: str) -> pd.DataFrame:
        """Each unit's key, treatment, outcome and squared_error."""
        return Artifact.open(self.store, self.folders[aspect]).table(HELD_OUT)

    def files(self, aspect: str) -> dict[str, Path]:
        """What a Scorer reads, by name."""
        trained = Artifact.open(self.store, self.folders[aspect])
        found = {name: trained.path(name) for name in (DESCRIPTION, WEIGHTS)}
        for name, key in trained.summary["borrowed"].items():
            # Through its manifest, since the lender may have been computed again into other files.
            lender, _, own = key.rsplit("/", 2)
            try:
                found[name] = Artifact.open(self.store, lender).path(own)
            except Lost:
                remedy = (
                    f"Delete {self.store.url(trained.folder)} and run the study again, which replaces both."
                )
                raise Damaged(self.store.complaint(lender, remedy)) from None
        return found
