"""Clusters and folds. A fold is a hash of the cluster, so new reviews never reshuffle the old ones."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from causal_tasks.errors import NotEstimable
from causal_tasks.models.data import FOLDS

MIN_ARM = 30
MIN_ARM_CLUSTERS = 10
MIN_ENTITIES = 50
MAX_ENTITY_SHARE = 0.2


def content_keys(frame: pd.DataFrame) -> np.ndarray:
    """A hash of each row's content and its occurrence number, which no order of rows can change."""
    return numbered(pd.util.hash_pandas_object(frame, index=False))


def numbered(hashes: pd.Series) -> np.ndarray:
    """Equal hashes told apart by their occurrence number."""
    return scramble(hashes.to_numpy() + hashes.groupby(hashes, sort=False).cumcount().to_numpy(np.uint64), 0)


def scramble(keys: np.ndarray, salt: int) -> np.ndarray:
    return pd.util.hash_array(pd.util.hash_array(keys) + np.uint64(salt))


def uniform(keys: np.ndarray, salt: int) -> np.ndarray:
    """A number in [0, 1) that is the same for a key every night."""
    return (scramble(keys, salt) >> np.uint64(11)) / 2.0**53


@dataclass(frozen=True)
class Clustering:
    """With `within`, entities are too few to cluster by. They are adjusted for, and limit the result."""

    cluster: np.ndarray
    fold: np.ndarray
    within: bool


def assign_clusters(entity: pd.Series, keys: np.ndarray, treatment: np.ndarray, seed: int) -> Clustering:
    """Cluster by entity when there are enough of them, and otherwise by unit. `keys` identify the units."""
    named = entity.notna().to_numpy()
    own = np.where(named, pd.util.hash_array(entity.astype("str").fillna("").to_numpy(object)), keys)
    groups = pd.Series(treatment).groupby(own)
    sizes = groups.size()
    few = named.any() and (len(sizes) < MIN_ENTITIES or sizes.max() > MAX_ENTITY_SHARE * len(own))
    # Where each entity has one arm only, there is nothing to compare within it, however few they are.
    within = bool(few and (groups.nunique() > 1).any())
    own = keys if within else own
    return Clustering(pd.factorize(own)[0], (uniform(own, seed) * FOLDS).astype(np.int8), within)


def require_size(treatment: np.ndarray, arms: tuple[str, str], remedy: str) -> None:
    """`arms` completes "only 7 ..." for the controls and for the treated."""
    for arm in np.argsort(np.bincount(treatment, minlength=2), kind="stable"):
        if (count := int((treatment == arm).sum())) < MIN_ARM:
            found = f"too few {arms[arm]}: only 1" if count == 1 else f"only {count} {arms[arm]}"
            raise NotEstimable(f"{found}, and {MIN_ARM} are needed. {remedy}")


def require_spread(treatment: np.ndarray, clustering: Clustering, arms: tuple[str, str]) -> None:
    for arm in (0, 1):
        own = treatment == arm
        clusters = len(np.unique(clustering.cluster[own]))
        if clusters < MIN_ARM_CLUSTERS or own.sum() - np.bincount(clustering.fold[own]).max() < 2:
            raise NotEstimable(
                f"{own.sum()} {arms[arm]}, but they come from only {clusters} clusters, too few for an "
                f"interval (at least {MIN_ARM_CLUSTERS} are needed). Add data from more of them."
            )
