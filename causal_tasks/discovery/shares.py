"""Text as outcome: how the share of reviews that mention a topic differs between groups."""

import numpy as np
import pandas as pd
from scipy.stats import norm

from causal_tasks.effects.estimators import interval
from causal_tasks.results.discovery import Breakdown, Group, Share

MIN_REVIEWS = 30
MIN_CLUSTERS = 10
MAX_GROUPS = 12
_Z = float(norm.ppf(0.975))


def periods(dates: pd.Series) -> pd.Series:
    """Months, quarters or years: the finest that gives few enough groups."""
    naive = dates.dt.tz_localize(None)
    options = [naive.dt.to_period(unit) for unit in "MQY"]
    chosen = next((each for each in options if each.nunique() <= MAX_GROUPS), options[-1])
    return chosen.astype("str").where(dates.notna())


def break_down(column: str, values: pd.Series, mentions: pd.DataFrame, cluster: np.ndarray) -> Breakdown:
    """`mentions` is (reviews, topics) booleans. A number with many values is cut at its quartiles."""
    if pd.api.types.is_numeric_dtype(values) and values.nunique() > MAX_GROUPS:
        values = pd.qcut(values.astype(float), 4, duplicates="drop")
    codes, names = pd.factorize(values, sort=True)
    labels = [*map(str, names), "(missing)"]
    codes = np.where(codes < 0, len(names), codes)
    sizes = pd.Series(cluster).groupby(codes).agg(["size", "nunique"])
    large = sizes[(sizes["size"] >= MIN_REVIEWS) & (sizes["nunique"] >= MIN_CLUSTERS)]
    if len(large) < 2:
        reason = f"Fewer than two of its values have {MIN_REVIEWS} reviews from {MIN_CLUSTERS} clusters."
        return Breakdown(column, left_out=len(codes), reason=reason)
    groups = []
    for code in sorted(large["size"].nlargest(MAX_GROUPS).index):
        inside = codes == code
        shares = [_share(str(name), said.to_numpy(float), inside, cluster) for name, said in mentions.items()]
        groups.append(Group(labels[code], int(inside.sum()), shares))
    return Breakdown(column, groups, len(codes) - sum(group.reviews for group in groups))


def _share(topic: str, said: np.ndarray, inside: np.ndarray, cluster: np.ndarray) -> Share:
    share, rest = float(said[inside].mean()), float(said[~inside].mean())
    influence = inside * (said - share) / inside.sum()
    gap = interval(share - rest, influence - ~inside * (said - rest) / (~inside).sum(), cluster)
    own = interval(share, influence, cluster)
    assert gap.ci_low is not None
    assert gap.ci_high is not None
    # Wilson's interval keeps some width at a share of 0. Clustering lowers the sample size that it uses.
    size = float(inside.sum())
    if own.std_error and own.ci_high is not None:
        size = min(size, share * (1 - share) * (_Z / (own.ci_high - share)) ** 2)
    centre = (share * size + _Z**2 / 2) / (size + _Z**2)
    margin = _Z * float(np.sqrt(share * (1 - share) * size + _Z**2 / 4)) / (size + _Z**2)
    low, high = max(centre - margin, 0.0), min(centre + margin, 1.0)
    return Share(topic, share, low, high, gap.estimate, gap.ci_low, gap.ci_high)
