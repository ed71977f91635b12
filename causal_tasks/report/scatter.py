"""Where the dots and their names go in the plot of cost against frequency."""

from dataclasses import dataclass

from causal_tasks.report.advice import cost, trusted
from causal_tasks.report.axis import Axis, axis_over
from causal_tasks.report.wording import clipped
from causal_tasks.results.effect import Effect

WIDTH, HEIGHT = 340, 230
MAX_DOTS = 30
MAX_NAME_LENGTH = 24
# The room that a letter, a line and a dot take, in the plot's units.
LETTER, LINE, DOT = 6.5, 14.0, 6.0

Box = tuple[float, float, float, float]


@dataclass(frozen=True)
class Dot:
    """`name_at` is the name's x, y and text anchor, or None where there is no room for it."""

    effect: Effect
    x: float
    y: float
    name: str
    name_at: tuple[float, float, str] | None


@dataclass(frozen=True)
class Scatter:
    across: Axis
    up: Axis
    dots: list[Dot]
    width: int = WIDTH
    height: int = HEIGHT


def scatter(effects: list[Effect]) -> Scatter:
    """Trusted effects have the first pick of places for their names."""
    shown = [each for each in effects if each.affected is not None][:MAX_DOTS]
    shown.sort(key=lambda effect: not trusted(effect))
    across, up = axis_over(each.affected for each in shown), axis_over(map(cost, shown))
    places = [(WIDTH * across.share(e.affected or 0), HEIGHT * (1 - up.share(cost(e)))) for e in shown]
    taken = [(x - DOT, y - DOT, x + DOT, y + DOT) for x, y in places]
    dots = []
    for effect, (x, y) in zip(shown, places, strict=True):
        name = clipped(effect.aspect, MAX_NAME_LENGTH)
        box = _free_box(x, y, LETTER * len(name), taken)
        taken += [box] if box else []
        dots.append(Dot(effect, x, y, name, box and _anchored(box, x)))
    return Scatter(across, up, dots)


def _free_box(x: float, y: float, width: float, taken: list[Box]) -> Box | None:
    right, left, middle = x + DOT + 2, x - DOT - 2 - width, x - width / 2
    beside, above, below = y - LINE / 2, y - DOT - 1 - LINE, y + DOT + 1
    corners = [(right, beside), (left, beside), (middle, above), (middle, below)]
    corners += [(start, top) for start in (x, x - width) for top in (above, below)]
    for start, top in corners:
        box = (start, top, start + width, top + LINE)
        if start >= 0 and box[2] <= WIDTH + DOT and not any(_overlap(box, other) for other in taken):
            return box
    return None


def _anchored(box: Box, x: float) -> tuple[float, float, str]:
    """A name's width is only estimated, so the text is anchored at the end that is nearest to its dot."""
    left, top, right, bottom = box
    across, anchor = (left, "start") if left >= x else (right, "end") if right <= x + 1 else (x, "middle")
    return across, (top + bottom) / 2, anchor


def _overlap(one: Box, other: Box) -> bool:
    return one[0] < other[2] and other[0] < one[2] and one[1] < other[3] and other[1] < one[3]
