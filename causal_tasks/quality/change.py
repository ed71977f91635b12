"""How a snapshot differs from the last good one.

New reviews are judged by themselves, because the many old ones would hide a fault in them.
"""

from collections.abc import Collection, Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from causal_tasks.ingest.language import UNDETERMINED

# `sql/snapshot.sql` makes the first three: a hash of all that counts, one of the text, and its length.
OUTLINED = ["edition", "words", "length", "rating", "language", "date", "source"]
CHECKED = ["review_id", "entity", *OUTLINED]
MIN_REVIEWS = 30
# With this many new reviews but under MIN_REVIEWS, only the ratings are judged, and with a wider margin.
MIN_FEW = 5
MAX_LOST_NEWEST = 2
MIN_LOW_RUN, IMPROBABLE = 8, 1e-4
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

    @property
    def is_normal(self) -> bool:
        return bool(self.low <= self.value <= self.high)


def outline(
    reviews: pd.DataFrame, scale: tuple[float, float], languages: tuple[str, ...], wide: Collection[str] = ()
) -> pd.DataFrame:
    """All that a comparison needs of each review, from its `OUTLINED` columns.

    A review is `low` if it is in the lower half of the scale, where its source is one of the `wide` ones,
    whose ratings go beyond 5.
    """
    place = (reviews["rating"] - scale[0]) / (scale[1] - scale[0])
    return reviews[["edition", "words", "length", "date"]].assign(
        source=reviews["source"].astype("category"),
        stars=(place * 4).round().clip(0, 4).astype(int),
        low=(place <= 0.5) & reviews["source"].isin(wide),
        foreign=is_foreign(reviews, languages),
    )


def is_foreign(reviews: pd.DataFrame, languages: tuple[str, ...]) -> pd.Series:
    return ~reviews["language"].isin([*languages, UNDETERMINED])


def measure_change(
    now: pd.DataFrame, before: pd.DataFrame, pool: pd.DataFrame | None = None
) -> Iterator[Measure]:
    """Each argument comes from `outline`. A measure with too few reviews to judge is left out.

    A run of small nights is also judged as one, against `pool`, the snapshot from before the first of them.
    """
    kept = before[before["edition"].isin(now["edition"])]
    low = min((1 - MAX_LOST_SHARE) * len(before), len(before) - MIN_REVIEWS // 3)
    high = max(MAX_GROWTH * len(before), len(before) + MIN_GROWTH_REVIEWS)
    yield Measure("volume", len(now), low, high, f"The reviews went from {len(before):,} to {len(now):,}.")
    yield _lost_newest(now, before)
    if min(len(kept), len(before) - len(kept)) >= MIN_REVIEWS:
        yield _mix("lost_ratings", kept, before, MAX_LOST_MIX_SHIFT, "reviews that remain")
    measures = [each for earlier in (pool, before) if earlier is not None for each in _of_new(now, earlier)]
    yield from {each.name: each for each in sorted(measures, key=lambda each: not each.is_normal)}.values()


def new_in(now: pd.DataFrame, before: pd.DataFrame) -> pd.DataFrame:
    return now[~now["edition"].isin(before["edition"])]


def _lost_newest(now: pd.DataFrame, before: pd.DataFrame) -> Measure:
    """People delete reviews from anywhere. A file cut short, or an older copy, lacks the last ones."""
    newest = now.groupby("source")["date"].max()
    dates = before["date"]
    lost = [dates[(before["source"] == source) & (dates > end)] for source, end in newest.items()]
    most = max(lost, key=len, default=now["date"])
    seen = "No source has lost its newest reviews."
    if len(most):
        seen = (
            f"A source has lost its {len(most):,} newest reviews, from {most.min():%Y-%m-%d} to "
            f"{most.max():%Y-%m-%d}, as if its file were cut short or an older copy."
        )
    return Measure("lost_newest", len(most), 0, MAX_LOST_NEWEST, seen)


def _of_new(now: pd.DataFrame, before: pd.DataFrame) -> Iterator[Measure]:
    new = new_in(now, before)
    if len(new) < MIN_FEW or len(before) < MIN_REVIEWS:
        return
    yield _mix("rating_mix", new, before, MAX_MIX_SHIFT, "new or edited reviews")
    yield from _low_runs(new, before)
    if len(new) < MIN_REVIEWS:
        return
    length, usual = new["length"].mean(), before["length"].mean()
    seen = f"New reviews average {length:,.0f} characters, against {usual:,.0f} before."
    yield Measure("text_length", length, LENGTH_RATIOS[0] * usual, LENGTH_RATIOS[1] * usual, seen)
    foreign, usual = new["foreign"].mean(), before["foreign"].mean()
    seen = f"{foreign:.0%} of new reviews are in another language, against {usual:.0%} before."
    yield Measure("new_language", foreign, 0, usual + MAX_FOREIGN_RISE, seen)
    yield _copies(now, new, before)


def _low_runs(new: pd.DataFrame, before: pd.DataFrame) -> Iterator[Measure]:
    """Detects a change of scale: new ratings out of 5 would all fall in the lower half of a scale of 10."""
    for source, low in new.groupby("source")["low"]:
        usual = before["low"][before["source"] == source]
        if low.all():
            longest = max(MIN_LOW_RUN - 1, np.log(IMPROBABLE) / np.log((usual.sum() + 1) / (len(usual) + 2)))
            seen = (
                f"All {len(low):,} new ratings of a source are in the lower half of its scale, against "
                f"{usual.mean():.0%} before. If they are on a shorter scale, list them as a source of their "
                "own, with its `scale`."
            )
            yield Measure("scale", len(low), 0, longest, seen)


def _mix(name: str, some: pd.DataFrame, before: pd.DataFrame, limit: float, which: str) -> Measure:
    """The share of ratings that would have to move for the two mixes to agree, with room for chance."""
    shares = [np.bincount(part["stars"], minlength=5) / len(part) for part in (some, before)]
    mix, usual = (", ".join(f"{share:.0%}" for share in part) for part in shares)
    seen = f"From lowest to highest, the {len(some):,} {which} are rated {mix}, against {usual} before."
    chance = (1 if len(some) >= MIN_REVIEWS else 1.5) / np.sqrt(min(len(some), len(before)))
    return Measure(name, np.abs(shares[0] - shares[1]).sum() / 2, 0, limit + chance, seen)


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
    tests = ((repeated, allowed), (surplus.max() if len(new) else 0, MIN_COPIES))
    count, limit = max(tests, key=lambda pair: pair[0] / pair[1])
    return Measure("copies", count, 0, limit, f"{max(count, 0):,.0f} new reviews copy the text of another.")
