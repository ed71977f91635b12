"""Where a result's trained models are. Reading them needs neither torch nor the study's settings."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import pandas as pd

from causal_tasks.errors import Damaged
from causal_tasks.home.artifacts import Artifact
from causal_tasks.home.paths import Paths
from causal_tasks.home.reports import Result
from causal_tasks.models.description import DESCRIPTION, WEIGHTS
from causal_tasks.store import Lost, Store
from causal_tasks.tracking.models import HELD_OUT


@dataclass(frozen=True)
class Trained:
    """A result's models, by aspect."""

    store: Store
    folders: dict[str, str]

    @classmethod
    def of(cls, store: Store, study: str, result: Result) -> Self:
        """The result's models. There are none if it was never published, not even as a trial."""
        paths = Paths(study)
        for use in store.keys(paths.use(result.snapshot, paths.artifact("models"))):
            folder = paths.claimed(use)[1]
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
            # The file is found through the manifest, since that artifact may have been computed again.
            lender, _, own = key.rsplit("/", 2)
            try:
                found[name] = Artifact.open(self.store, lender).path(own)
            except Lost:
                remedy = (
                    f"Delete {self.store.url(trained.folder)} and run the study again, which replaces both."
                )
                raise Damaged(self.store.complaint(lender, remedy)) from None
        return found
