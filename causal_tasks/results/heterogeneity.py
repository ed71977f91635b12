"""For whom an aspect matters. Every number is finite or None."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class ColumnTest:
    """Whether any value of a segment column differs from the average effect, or why that is unknown."""

    column: str
    p_adjusted: float | None = None
    reason: str | None = None


@dataclass(frozen=True)
class Importance:
    """The mean depth by which a tree has split on all of `variables` along one path. The root is 0."""

    variables: list[str]
    depth: float


@dataclass(frozen=True)
class Leaf:
    """The units that meet every one of `rules`. `units` counts those held out to estimate the effect."""

    rules: list[str]
    units: int
    estimate: float | None = None
    ci_low: float | None = None
    ci_high: float | None = None
    reason: str | None = None


@dataclass(frozen=True)
class Forest:
    """`spread` describes the conditional effects: their mean, sd, p10, p25, p50, p75 and p90.

    `p_value` tests that they predict held-out effects. `importance` and `pairs` start with the shallowest.
    """

    spread: dict[str, float]
    p_value: float
    importance: list[Importance]
    pairs: list[Importance]
    tree: list[Leaf]


@dataclass(frozen=True)
class Heterogeneity:
    """`p_value` is one test across the segments and the forest. `reason` says why there is no forest."""

    sentence: str
    varies: bool | None = None
    p_value: float | None = None
    columns: list[ColumnTest] = field(default_factory=list)
    forest: Forest | None = None
    reason: str | None = None

    def metrics(self) -> dict[str, float | None]:
        figures = {"p_value": self.p_value}
        if self.forest:
            figures |= {"forest_p_value": self.forest.p_value, **self.forest.spread}
        return {f"heterogeneity/{name}": value for name, value in figures.items()}


@dataclass(frozen=True)
class Stake:
    aspect: str
    stars_at_stake: float


@dataclass(frozen=True)
class EntityStakes:
    """An entity's aspects, with the most stars to gain first."""

    entity: str
    reviews: int
    aspects: list[Stake]
