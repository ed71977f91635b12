"""The scale that a source's ratings are on, and whether it has changed."""

from datetime import timedelta
from typing import Any

import pandas as pd

from causal_tasks.errors import InputError

Scale = tuple[float, float]

# With fewer ratings than this, the ones that are absent say little about the scale.
MIN_RUN = 50
MIN_IMPROBABLE_RUN = 20
IMPROBABLE = 1e-6
MIN_ABOVE_TOP = 3
_CHANGES = (
    "The rating scale seems to change: no rating {} is above 5, and others are. List the parts as two "
    "sources, {}. If it is one scale, set `scale` on this source."
)


class ScaleChanges(InputError):
    """`parts` are the settings of the two sources that the file holds."""

    def __init__(self, message: str, parts: list[dict[str, Any]]) -> None:
        super().__init__(message)
        self.parts = parts


def infer_scale(rows: pd.DataFrame) -> Scale:
    """The usual scale that `rows.rating` is on. A few strays do not widen it: they are quarantined."""
    values, tops = rows["rating"].dropna(), rows["top"].dropna()
    if len(tops) and (tops.mode().iloc[0] > 1 or 2 * len(tops) > len(values)):
        high = float(tops.mode().iloc[0])
        lows = rows["low"][rows["top"] == high].fillna(_lowest(values, high))
        return (float(lows.mode().iloc[0]), high)
    if set(values.unique()) in ({0, 1}, {-1, 1}, {-1, 0, 1}):
        return (float(values.min()), 1.0)
    high = 100.0 if _reaches(values, 10, 100) else 10.0 if _reaches(values, 5, 10) else 5.0
    if high > 5:
        _refuse_change(rows[["origin", "date", "rating"]].dropna(subset="rating"))
    return _narrower(values[values <= high], high) or (_lowest(values, high), high)


def _lowest(values: pd.Series, high: float) -> float:
    if high == 5:  # On five stars, a zero means "not rated" far more often than it is a rating.
        return 0.5 if (values == 0.5).any() else 1.0
    return 0.0 if high in (1, 100) or values.between(0, 1, inclusive="left").any() else 1.0


def _narrower(values: pd.Series, high: float) -> Scale | None:
    """A less usual scale, where the ratings fit it too well for chance."""
    seen, many = set(values.unique()), len(values) >= 2 * MIN_RUN
    if high == 100 and seen - {0} <= set(range(10, 55, 5)) and max(seen) >= 40:
        return (10.0, 50.0)
    if high == 100 and seen <= set(range(20, 120, 20)) and len(seen) > 2:
        return (20.0, 100.0)
    if many and high == 100 and max(seen) == 20:
        return (0.0, 20.0)
    if many and high == 10 and max(seen) in (6, 7) and min(seen) == 1:
        return (1.0, float(max(seen)))
    return (0.0, 4.0) if many and seen == set(range(5)) else None


def _reaches(values: pd.Series, above: float, high: float) -> bool:
    beyond = values[values.between(above, high, inclusive="right")]
    share = len(beyond) / max(len(values), 1)
    return share >= 0.2 or (share >= 0.02 and beyond.nunique() >= 3)


def _refuse_change(rows: pd.DataFrame) -> None:
    """Raises if a whole file or a long run of dates has nothing above 5, as after a change of scale."""
    dated = rows.dropna(subset="date")
    high = dated["date"][dated["rating"] > 5]
    files = rows.groupby("origin")["rating"].agg(["max", "count"]).query("max <= 5")
    day = timedelta(days=1)

    def is_long(run: int) -> bool:
        usual = ((rows["rating"] <= 5).sum() - run + 1) / (len(rows) - run + 1)
        return run >= MIN_RUN or (run >= MIN_IMPROBABLE_RUN and usual**run < IMPROBABLE)

    if len(files) and is_long(files["count"].max()):
        raise InputError(_CHANGES.format(f"in {files['count'].idxmax()}", "with its own `scale`"))
    if is_long((dated["date"] < high.min()).sum()):
        stretch, last = f"before {high.min():%Y-%m-%d}", (high.min() - day).date()
    elif is_long((dated["date"] > high.max()).sum()):
        stretch, last = f"after {high.max():%Y-%m-%d}", high.max().date()
    else:
        return
    dates = f"one with `end: {last}` and one with `start: {last + day}`, so that each has its own `scale`"
    raise ScaleChanges(_CHANGES.format(stretch, dates), [{"end": last}, {"start": last + day}])


def held_to(pinned: Scale, rows: pd.DataFrame, name: str, accumulates: bool) -> Scale:
    """The scale of earlier nights, unless tonight's ratings are clearly on another."""
    seen, values = infer_scale(rows), rows["rating"].dropna()
    wider = seen[1] > pinned[1] and (values > pinned[1]).sum() >= min(MIN_ABOVE_TOP, len(values) or 1)
    # A few low ratings are for the gate to judge, which knows how common they are.
    conclusive = not accumulates or len(values) >= MIN_RUN
    if wider or (conclusive and values.nunique() > 1 and _usual(seen) < _usual(pinned)):
        raise InputError(
            f"{name}: ratings went up to {pinned[1]:g} in the last snapshot, and now seem to go up to "
            f"{seen[1]:g}. Set the source's `scale` in a study file, or start afresh with another --home."
        )
    return pinned


def _usual(scale: Scale) -> int:
    return next((top for top in (1, 5, 10) if scale[1] <= top), 100)


def rescale(rating: pd.Series, low: float | pd.Series, high: float | pd.Series, to: Scale) -> pd.Series:
    """Ends map to ends. Rounding keeps a rating on an unchanged scale exactly as it was."""
    return (to[0] + (rating - low) * (to[1] - to[0]) / (high - low)).round(6) + 0.0
