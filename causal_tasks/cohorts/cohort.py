"""A cohort: the units to compare, with everything that a model may know about them."""

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
import pandas as pd

from causal_tasks.cohorts.folds import MIN_ENTITIES, assign_clusters, require_size, require_spread
from causal_tasks.errors import NotEstimable
from causal_tasks.results.effect import Counts, Step

WITHIN_NOTE = (
    f"There are fewer than {MIN_ENTITIES} entities, or one holds over a fifth of the units, so this result "
    "compares units within the same entity and holds for these entities only."
)


@dataclass(frozen=True)
class _Tables:
    units: pd.DataFrame
    covariates: pd.DataFrame
    segments: pd.DataFrame
    members: pd.DataFrame

    @property
    def sizes(self) -> np.ndarray:
        """The number of clauses in each unit's X."""
        return np.bincount(self.members["position"].to_numpy(int), minlength=len(self.units))

    def among(self, mask: np.ndarray) -> Self:
        """A copy that has only the units in the mask."""
        if mask.all():
            return self
        members = self.members[mask[self.members["position"].to_numpy(int)]].reset_index(drop=True)
        members = members.assign(position=(np.cumsum(mask) - 1)[members["position"].to_numpy(int)])
        units, covariates, segments = (
            table[mask].reset_index(drop=True) for table in (self.units, self.covariates, self.segments)
        )
        return replace(self, units=units, covariates=covariates, segments=segments, members=members)


@dataclass(frozen=True)
class Cohort(_Tables):
    """`units` has unit, entity, key, cluster, fold, treatment and outcome; the other frames align with it.

    `members` lists X: for each clause, the `position` of its unit (ascending), its `review` and
    `sentence`, and its `row` among the corpus's distinct texts.
    """

    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Draft(_Tables):
    """The units that a design found, before it is known whether they are enough.

    `affected` is the share of eligible units with the complaint or the mention.
    `arms` completes "only 7 ..." for the controls and for the treated.
    """

    steps: list[Step]
    affected: float | None
    arms: tuple[str, str]
    remedy: str

    def keep(self, mask: np.ndarray, rule: str) -> "Draft":
        return replace(self.among(mask), steps=[*self.steps, Step(rule, int(mask.sum()))])

    def counts(self, aspect: str, contrast: str | None = None) -> Counts:
        treated = int(self.units["treatment"].sum())
        controls = len(self.units) - treated
        return Counts(
            aspect,
            contrast=contrast,
            cohort=self.steps,
            affected=self.affected,
            n_treated=treated,
            n_control=controls,
        )


def finish(draft: Draft, seed: int) -> Cohort:
    """Assign clusters and folds. Raises NotEstimable when an arm is too thin."""
    treatment = draft.units["treatment"].to_numpy()
    require_size(treatment, draft.arms, draft.remedy)
    if draft.units["outcome"].nunique() < 2:
        raise NotEstimable("every unit has the same rating, so nothing can move it. Add more varied reviews.")
    clustering = assign_clusters(draft.units["entity"], draft.units["key"].to_numpy(), treatment, seed)
    require_spread(treatment, clustering, draft.arms)
    units = draft.units.assign(cluster=clustering.cluster, fold=clustering.fold)
    if not clustering.within:
        return Cohort(units, draft.covariates, draft.segments, draft.members)
    covariates = draft.covariates.assign(entity=units["entity"].astype("str"))
    return Cohort(units, covariates, draft.segments, draft.members, [WITHIN_NOTE])
