"""Optional steps of a protocol: date windows, z-scores within a group, and subsamples."""

from dataclasses import replace
from datetime import date

import numpy as np
import pandas as pd

from causal_tasks.cohorts.cohort import Draft
from causal_tasks.cohorts.folds import uniform
from causal_tasks.study import Window


def in_window(dates: pd.Series, window: Window) -> np.ndarray:
    """Both ends are included. An undated review is outside any window that has an end."""
    days, inside = dates.dt.normalize(), np.ones(len(dates), dtype=bool)
    if window.start:
        inside &= (days >= pd.Timestamp(window.start)).to_numpy()
    if window.end:
        inside &= (days <= pd.Timestamp(window.end)).to_numpy()
    return inside


def peak_window(mentioning: pd.DataFrame, years: int, by_entity: bool) -> Window | None:
    """The consecutive calendar years with the most of these reviews, or of their entities. Ties go later."""
    year = mentioning["date"].dt.year
    if year.isna().all():
        return None

    def size(first: int) -> int:
        own = mentioning[year.between(first, first + years - 1)]
        return int(own["entity"].nunique()) if by_entity else len(own)

    first = max(range(max(int(year.min()), int(year.max()) - years + 1), int(year.min()) - 1, -1), key=size)
    return Window(start=date(first, 1, 1), end=date(first + years - 1, 12, 31))


def standardised(draft: Draft, eligible: pd.DataFrame, group: pd.Series, name: str) -> Draft:
    """Outcomes as z-scores among all the eligible units of their group. `group` is by review."""
    outcomes = eligible["outcome"].groupby(group.array[eligible["unit"]])
    own = pd.Series(group.array[draft.units["unit"]])
    scores = (draft.units["outcome"] - own.map(outcomes.mean())) / own.map(outcomes.std())
    scored = replace(draft, units=draft.units.assign(outcome=scores.astype(float)))
    return scored.keep(np.isfinite(scored.units["outcome"].to_numpy()), f"whose {name} has varied ratings")


def subsampled(draft: Draft, most: int | None, balanced: bool, seed: int) -> Draft:
    """At most `most` units, and with `balanced` as many in one arm as in the other."""
    treatment = draft.units["treatment"].to_numpy()
    draws = pd.Series(uniform(draft.units["key"].to_numpy(), seed + 3))
    most = min(most or len(treatment), len(treatment))
    if balanced:
        each = min(most // 2, np.bincount(treatment, minlength=2).min())
        # If one arm is empty, every unit is kept, so that the size check blames the empty arm.
        keep = (draws.groupby(treatment).rank(method="first") <= each) | (each == 0)
        return draft.keep(keep.to_numpy(), "in the balanced subsample")
    if most < len(treatment):
        return draft.keep((draws <= np.partition(draws, most - 1)[most - 1]).to_numpy(), "in the subsample")
    return draft
