"""What changed since the last published snapshot."""

from dataclasses import dataclass

from causal_tasks.report.advice import level
from causal_tasks.results.analysis import Analysis
from causal_tasks.results.effect import Effect
from causal_tasks.results.trend import Point


@dataclass(frozen=True)
class Change:
    """`moved` is true if the estimate now lies outside the last snapshot's interval."""

    effect: Effect
    before: Point
    moved: bool


def last_snapshot(analysis: Analysis) -> Point | None:
    latest = (points[-1] for points in analysis.trend.values() if points)
    return max(latest, key=lambda point: point.snapshot, default=None)


def changes(analysis: Analysis) -> list[Change]:
    """The aspects that moved or have another verdict, in rank order.

    Snapshots share most of their reviews, so this describes a change and does not test it.
    """
    found = []
    for effect in analysis.effects:
        for before in analysis.trend.get(effect.aspect, [])[-1:]:
            moved = _outside(effect.estimate, before)
            if moved or before.verdict != level(effect):
                found.append(Change(effect, before, moved))
    return found


def _outside(estimate: float | None, before: Point) -> bool:
    if estimate is None or before.ci_low is None or before.ci_high is None:
        return False
    return not before.ci_low <= estimate <= before.ci_high
