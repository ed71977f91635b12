"""An axis in per cent of a plot's width, so that plots fit any screen while their text keeps its size."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

MAX_STEPS = 5
MIN_SPAN = 0.05


@dataclass(frozen=True)
class Axis:
    ticks: tuple[float, ...]

    def share(self, value: float) -> float:
        """From 0 at the first tick to 1 at the last."""
        return (value - self.ticks[0]) / (self.ticks[-1] - self.ticks[0])

    def at(self, value: float) -> str:
        """An SVG length."""
        return f"{100 * self.share(value):.2f}%"


def axis_over(values: Iterable[float | None]) -> Axis:
    """Round ticks that span zero and all the values."""
    known = [0.0, *(value for value in values if value is not None)]
    low = min(known)
    high = max(*known, low + MIN_SPAN)
    least = (high - low) / MAX_STEPS
    power = 10.0 ** math.floor(math.log10(least))
    step = next(power * multiple for multiple in (1, 2, 5, 10) if power * multiple >= least)
    return Axis(tuple(step * index for index in range(math.floor(low / step), math.ceil(high / step) + 1)))
