"""Short passages from the reviews, which let a reader see what a figure rests on."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Quote:
    """What one review says of an aspect, how that was labelled, and the review's rating."""

    text: str
    label: str
    rating: float


@dataclass(frozen=True)
class Highlight:
    """A clause of X, in `parts` that are marked where they go with the treatment (+) or against it (-)."""

    direction: str
    parts: list[tuple[str, bool]]


@dataclass(frozen=True)
class Examples:
    """`praise` and `complaint` are chosen for clarity. `to_verify` is a random sample, mistakes and all."""

    praise: list[Quote] = field(default_factory=list)
    complaint: list[Quote] = field(default_factory=list)
    to_verify: list[Quote] = field(default_factory=list)
    confounding: list[Highlight] = field(default_factory=list)
