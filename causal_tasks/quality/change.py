"""How a snapshot differs from the last good one. New reviews stand alone, or the old would hide them."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from causal_tasks.ingest.language import UNDETERMINED

# `sql/snapshot.sql` makes the first three: a hash of all that counts, one of the text, and its length.
OUTLINED = ["edition", "words", "length", "rating", "language"]
CHECKED = ["review_id", "entity", "date", *OUTLINED]
MIN_REVIEWS = 30
MAX_LOST_SHARE = 0.2
MAX_GROWTH = 5.0
MIN_GROWTH_REVIEWS = 1_000
MAX_MIX_SHIFT = 0.3
MAX_LOST_MIX_SHIFT = 0.1
LENGTH_RATIOS = (0.4, 3.0)
MAX_FOREIGN_RISE = 0.4
# Shorter texts are alike by chance.
MIN_COPY_LENGTH = 40
MIN_COPIES = 20


@dataclass(frozen=True)
class Measure:
    """A figure with the range that is normal for it, and a sentence that gives it."""

    name: str
    value: float
    low: float
    high: float
    seen: str


def outline(reviews: pd.DataFrame, scale: tuple[float, float], languages: tuple[str, ...]) -> pd.DataFrame:
    """All that a comparison needs of each review, from its `OUTLINED` columns."""
    stars = ((reviews["rating"] - scale[0]) / (scale[1] - scale[0]) * 4).round().clip(0, 4).astype(int)
    return reviews[["edition", "words", "length"]].assign(stars=stars, foreign=is_foreign(reviews, languages))


def is_foreign(reviews: pd.DataFrame, languages: tuple[str, ...]) -> pd.Series:
    return ~reviews["language"].isin([*languages, UNDETERMINED])


def measure_change(now: pd.DataFrame, before: pd.DataFrame) -> Iterator[Measure]:
    """Both are outlines. What has too few reviews to judge is left out."""
    new, kept = now[~now["edition"].isin(before["edition"])], before[before["edition"].isin(now["edition"])]
    low = min((1 - MAX_LOST_SHARE) * len(before), len(before) - MIN_REVIEWS // 3)
    high = max(MAX_GROWTH * len(before), len(before) + MIN_GROWTH_REVIEWS)
    yield Measure("volume", len(now), low, high, f"The reviews went from {len(before):,} to {len(now):,}.")
    if min(len(kept), len(before) - len(kept)) >= MIN_REVIEWS:
        yield _mix("lost_ratings", kept, before, MAX_LOST_MIX_SHIFT, "reviews that remain")
    if min(len(new), len(before)) < MIN_REVIEWS:
        return
    yield _mix("rating_mix", new, before, MAX_MIX_SHIFT, "new or edited reviews")
    length, usual = new["length"].mean(), before["length"].mean()
    seen = f"New reviews average {length:,.0f} characters, against {usual:,.0f} before."
    yield Measure("text_length", length, LENGTH_RATIOS[0] * usual, LENGTH_RATIOS[1] * usual, seen)
    foreign, usual = new["foreign"].mean(), before["foreign"].mean()
    seen = f"{foreign:.0%} of new reviews are in another language, against {usual:.0%} before."
    yield Measure("new_language", foreign, 0, usual + MAX_FOREIGN_RISE, seen)
    yield _copies(now, new, before)


def _mix(name: str, some: pd.DataFrame, before: pd.DataFrame, limit: float, which: str) -> Measure:
    """The share of ratings that would have to move for the two mixes to agree, with room for chance."""
    shares = [np.bincount(part["stars"], minlength=5) / len(part) for part in (some, before)]
    mixes = [", ".join(f"{share:.0%}" for share in part) for part in shares]
    seen = (
        f"From lowest to highest, the {len(some):,} {which} are rated {mixes[0]}, against {mixes[1]} before."
    )
    return Measure(
        name,
        np.abs(shares[0] - shares[1]).sum() / 2,
        0,
        limit + 1 / np.sqrt(min(len(some), len(before))),
        seen,
    )


def _copies(now: pd.DataFrame, new: pd.DataFrame, before: pd.DataFrame) -> Measure:
    """A burst is one text many times, or many texts twice, as when an export is repeated under new ids."""
    now, new, before = (part["words"][part["length"] >= MIN_COPY_LENGTH] for part in (now, new, before))
    growth = max(1.0, len(new) / max(len(before), 1))
    counts = new.value_counts()
    surplus = counts - 3 * growth * before.value_counts().reindex(counts.index, fill_value=0)
    repeated = int(new.map(now.value_counts()).gt(1).sum())
    # Even honest reviews repeat each other now and then, and more so as they grow in number.
    usual = before.duplicated(keep=False).sum() / max(len(before), 1)
    allowed = max(MIN_COPIES, (0.1 + 3 * growth * usual) * len(new))
    count, limit = max(
        ((repeated, allowed), (surplus.max() if len(new) else 0, MIN_COPIES)),
        key=lambda pair: pair[0] / pair[1],
    )
    return Measure("copies", count, 0, limit, f"{max(count, 0):,.0f} new reviews copy the text of another.")
