"""An effect in earlier snapshots."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Point:
    """`date` is the day on which the snapshot was ingested. The figures are None if it was not estimable."""

    snapshot: str
    date: str
    estimate: float | None
    ci_low: float | None
    ci_high: float | None
    verdict: str | None


@dataclass(frozen=True)
class MapInWords:
    """The causal map in words."""

    paragraphs: list[str]
