"""Bursts: many near-copies with similar ratings that arrive at about the same time. They are held aside."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import bdtrc

from causal_tasks.ingest.boilerplate import find_boilerplate, without_boilerplate
from causal_tasks.ingest.near_copies import near_copies
from causal_tasks.ingest.scales import Scale, rescale

MIN_COPIES = 10
# Stock phrases repeat at a steady rate. A burst is MIN_COPIES beyond this many times that rate.
USUAL_TIMES = 3
WINDOW = np.timedelta64(30, "D")
MIN_OTHERS = 30
# A campaign gives one rating to at least this share of its reviews, which chance would seldom do.
MIN_ALIKE, IMPROBABLE = 0.4, 1e-3
# More groups than this come from the export itself, as when a review is listed under each size of a product.
MAX_BURSTS = 20
MIN_SHARE, MAX_COPIED_SHARE = 0.02, 0.4
LATEST_NEW, LATEST_OLD = 50_000, 10_000


@dataclass(frozen=True)
class Burst:
    """`name` is the id of its earliest review, and `rating` is its median."""

    name: str
    reviews: int
    rating: float


def find_bursts(reviews: pd.DataFrame, new: np.ndarray, scale: Scale, released: Collection[str]) -> pd.Series:
    """The name of each held review's burst, on the index of `reviews`.

    Copies count as one burst if they are all `new` tonight, or are dated within one window. A burst is not
    held if any of its reviews is `released`.
    """
    latest = [_latest(reviews, chosen, most) for chosen, most in ((new, LATEST_NEW), (~new, LATEST_OLD))]
    sample = reviews.loc[latest[0].union(latest[1]), ["review_id", "date", "rating", "text"]]
    sample = sample.sort_values(["date", "review_id"])
    arrived, days = sample.index.isin(latest[0]), sample["date"].to_numpy()
    texts = without_boilerplate(sample["text"], find_boilerplate(sample["text"].tail(LATEST_OLD)))
    groups = [members for members in near_copies(texts) if len(members) >= MIN_COPIES]
    held = pd.Series(None, sample.index, "str")
    stars = rescale(sample["rating"], *scale, (0, 4)).round().clip(0, 4).to_numpy(int)
    searches = [[_surplus(members, arrived) for members in groups]]
    if sample["date"].max() - sample["date"].min() > 2 * WINDOW:
        searches.append([_surplus(members, _densest(days, days[members])) for members in groups])
    elif sum(map(len, groups)) <= MAX_COPIED_SHARE * len(sample):  # No usual rate is known.
        fewest = max(2 * MIN_COPIES, MIN_SHARE * len(sample))
        searches.append([each for each in groups if len(each) >= fewest])
    for found in ([burst for burst in search if len(burst)] for search in searches):
        for burst in found if len(found) <= MAX_BURSTS else ():
            alike = np.bincount(stars[burst], minlength=5)
            usual = (np.bincount(stars, minlength=5) - alike + 1) / (len(stars) - len(burst) + 5)
            by_chance = bdtrc(alike.max() - 1, len(burst), usual[alike.argmax()])
            if alike.max() >= MIN_ALIKE * len(burst) and by_chance < IMPROBABLE:
                held.iloc[burst] = sample["review_id"].iloc[burst[0]]
    for members in groups:
        own = held.iloc[members].dropna()
        is_released = sample["review_id"].iloc[members].isin(released).any()
        held[own.index] = None if is_released or own.empty else own.iloc[0]
    return held.dropna()


def _latest(reviews: pd.DataFrame, chosen: np.ndarray, most: int) -> pd.Index:
    own = reviews.loc[chosen, ["date", "version"]]
    if own["date"].count() > most:
        own = own[own["date"] >= own["date"].nlargest(most).min()]
    return own.sort_values(["date", "version"], ascending=False).index[:most]


def _densest(days: np.ndarray, own: np.ndarray) -> np.ndarray:
    """Which of `days` are in the window that has the most of `own`. Both are sorted, with no date last."""
    if not len(own := own[~np.isnat(own)]):
        return np.zeros(len(days), bool)
    start = own[np.argmax(np.searchsorted(own, own + WINDOW, "right") - np.arange(len(own)))]
    return (days >= start) & (days <= start + WINDOW)


def _surplus(members: np.ndarray, in_period: np.ndarray) -> np.ndarray:
    """The members that are `in_period`, if they far exceed the rate among the other reviews. Else none."""
    inside, others = members[in_period[members]], (~in_period).sum()
    usual = (len(members) - len(inside)) * in_period.sum() / max(others, 1)
    if others < MIN_OTHERS or len(inside) < MIN_COPIES + USUAL_TIMES * usual:
        return members[:0]
    # A campaign may run for longer than a window.
    return members if len(inside) > 2 * (len(members) - len(inside)) and usual < 1 else inside


def summarise(held: pd.DataFrame) -> list[Burst]:
    ratings = held.groupby("burst")["rating"]
    return [Burst(str(name), len(own), float(own.median())) for name, own in ratings]
