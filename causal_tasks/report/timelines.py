"""An effect as a row of points in time: by the date of its reviews, or from one snapshot to the next."""

from collections.abc import Iterable
from dataclasses import dataclass

from causal_tasks.report.axis import Axis, axis_over
from causal_tasks.results.analysis import Analysis
from causal_tasks.results.effect import Effect

MAX_PANELS = 9


@dataclass(frozen=True)
class Moment:
    when: str
    estimate: float | None
    low: float | None
    high: float | None


@dataclass(frozen=True)
class Panels:
    """Lines that share one axis. They are `dated` by their reviews, or else by snapshot."""

    lines: list[tuple[Effect, list[Moment]]]
    axis: Axis
    dated: bool


def by_period(effect: Effect) -> list[Moment]:
    return _line([Moment(each.value, each.estimate, each.ci_low, each.ci_high) for each in effect.over_time])


def by_snapshot(effect: Effect, analysis: Analysis) -> list[Moment]:
    points = analysis.trend.get(effect.aspect, [])
    earlier = [Moment(each.date, each.estimate, each.ci_low, each.ci_high) for each in points]
    return _line([*earlier, Moment("now", effect.estimate, effect.ci_low, effect.ci_high)])


def panels(analysis: Analysis) -> Panels:
    dated = any(map(by_period, analysis.effects))
    found = ((each, by_period(each) if dated else by_snapshot(each, analysis)) for each in analysis.effects)
    lines = [(effect, line) for effect, line in found if line][:MAX_PANELS]
    return Panels(lines, axis_of(moment for _, line in lines for moment in line), dated)


def axis_of(moments: Iterable[Moment]) -> Axis:
    return axis_over(value for each in moments for value in (each.estimate, each.low, each.high))


def _line(moments: list[Moment]) -> list[Moment]:
    """Empty unless there are two figures to compare."""
    return moments if sum(each.estimate is not None for each in moments) > 1 else []
