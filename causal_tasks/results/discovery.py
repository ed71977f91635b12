"""What discovery returns. Shares are fractions of reviews, and intervals are 95% and not simultaneous."""

from dataclasses import asdict, dataclass, field
from typing import Any


@dataclass(frozen=True)
class Proposal:
    """An aspect that the study lacks.

    `coverage` is the share of the explored reviews that hold a keyword. `association` is the share of their
    ratings' variance that goes with mentioning it and with the tone used, beyond the proposals
    above it. It is not an effect.
    """

    name: str
    contrast: str
    keywords: list[str]
    coverage: float
    association: float


@dataclass(frozen=True)
class Share:
    """How many of a group's reviews mention a topic. `gap` is that share less the share in other groups."""

    topic: str
    share: float
    ci_low: float
    ci_high: float
    gap: float
    gap_low: float
    gap_high: float


@dataclass(frozen=True)
class Group:
    value: str
    reviews: int
    shares: list[Share]


@dataclass(frozen=True)
class Breakdown:
    """Topic shares by one segment or by period. `left_out` counts reviews in groups that are not shown."""

    column: str
    groups: list[Group] = field(default_factory=list)
    left_out: int = 0
    reason: str | None = None


@dataclass(frozen=True)
class Topics:
    """Proposals from `explored` reviews and shares from `measured` others, or the `reason` for neither."""

    proposals: list[Proposal] = field(default_factory=list)
    yaml: str = ""
    breakdowns: list[Breakdown] = field(default_factory=list)
    explored: int = 0
    measured: int = 0
    reason: str | None = None


@dataclass(frozen=True)
class Story:
    """Who did what to whom. A role lists its clustered words, or none if the text leaves it out."""

    sentence: str
    agent: list[str]
    verb: str
    patient: list[str]
    negated: bool
    reviews: int
    mean_rating: float


@dataclass(frozen=True)
class Narratives:
    """The commonest stories in `parsed` clauses of `reviews` reviews, or the `reason` why there are none."""

    stories: list[Story] = field(default_factory=list)
    yaml: str = ""
    parsed: int = 0
    reviews: int = 0
    reason: str | None = None


@dataclass(frozen=True)
class Discovery:
    topics: Topics
    narratives: Narratives

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)
