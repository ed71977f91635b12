"""Stars at stake for each entity: its share of complaints times their cost, both shrunk to the average."""

import numpy as np
import pandas as pd

from causal_tasks.effects.estimators import Predictions, aipw_scores
from causal_tasks.results.effect import Effect
from causal_tasks.results.heterogeneity import EntityStakes, Stake

COLUMNS = ["entity", "aspect", "reviews", "affected", "stars_at_stake"]
MIN_REVIEWS = 5
MAX_ENTITIES = 25
MAX_ASPECTS = 3


def shrunk_gaps(count: np.ndarray, total: np.ndarray, squares: float) -> np.ndarray:
    """Each group's mean less the overall mean, by empirical Bayes with one-way ANOVA's variances.

    `count` and `total` are by group, and `squares` is the sum of every squared value.
    """
    units, groups = count.sum(), np.count_nonzero(count)
    if groups < 2 or units == groups:
        return np.zeros(len(count))
    means = total / np.maximum(count, 1)
    gaps = means - total.sum() / units
    within = max(squares - total @ means, 0) / (units - groups)
    between = (count @ gaps**2 - (groups - 1) * within) / (units - count @ count / units)
    if between <= 0:
        return np.zeros(len(count))
    return gaps * np.divide(count * between, count * between + within, np.zeros(len(count)), where=count > 0)


def entity_stakes(
    effect: Effect, fit: Predictions, entity: pd.Series, reviews: pd.Series, by_review: bool
) -> pd.DataFrame:
    """`entity` names the entity of each unit in `fit`. `reviews` counts all of each entity's reviews.

    If `by_review` is false, each entity is a single unit, which either has the complaint or does not.
    """
    code = reviews.index.get_indexer(entity)
    named, polar, count = code >= 0, effect.contrast == "polarity", reviews.to_numpy()
    hit, scores = (fit.treatment == (0 if polar else 1))[named], aipw_scores(fit)[named]
    if not effect.affected or effect.stars_at_stake is None or not hit.any():
        return pd.DataFrame(columns=COLUMNS)
    units, hits, total = (np.bincount(code[named], each, len(count)) for each in (None, hit, scores))
    gain = effect.stars_at_stake / effect.affected
    gains = gain + (1 if polar else -1) * shrunk_gaps(units, total, scores @ scores)
    share = hits
    if by_review:
        # Relative to the cohort's rate, because a subsample holds only some of the complaints.
        relative = 1 + shrunk_gaps(count, hits, hits.sum()) * count.sum() / hits.sum()
        share = np.clip(effect.affected * relative, 0, 1)
    values = (reviews.index, effect.aspect, count, share, share * gains + 0.0)
    table = pd.DataFrame(dict(zip(COLUMNS, values, strict=True)))
    return table if by_review else table[units > 0]


def by_entity(tables: list[pd.DataFrame]) -> pd.DataFrame:
    """The aspects' tables as one, with each entity's largest gain first."""
    table = pd.concat([each for each in tables if len(each)] or [pd.DataFrame(columns=COLUMNS)])
    order = ["entity", "stars_at_stake", "aspect"]
    return table.sort_values(order, ascending=[True, False, True], ignore_index=True)


def leading(table: pd.DataFrame) -> list[EntityStakes]:
    """The entities of `by_entity` with the most to gain from one aspect.

    Entities with only a few reviews are left out, as too uncertain. Ties go to the one with more reviews.
    """
    known = table[table["reviews"] >= min(MIN_REVIEWS, table["reviews"].max())]
    best = known.drop_duplicates("entity").sort_values(["stars_at_stake", "reviews"], ascending=False)
    found = []
    for top in best.head(MAX_ENTITIES).itertuples():
        own = table[table["entity"] == top.entity].head(MAX_ASPECTS)
        stakes = [Stake(row.aspect, float(row.stars_at_stake)) for row in own.itertuples()]
        found.append(EntityStakes(str(top.entity), int(top.reviews), stakes))
    return found
