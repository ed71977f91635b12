"""The part of the data that discovery may read, and that the aspects it finds are never estimated on."""

import numpy as np
import pandas as pd

from causal_tasks.cohorts.folds import MAX_ENTITY_SHARE, MIN_ENTITIES, uniform
from causal_tasks.study import Split

EXPLORED_SHARE = 0.3
# No study can have this seed, so the explored part ignores the settings and is independent of the folds.
_SALT = 2**40


def split_for(reviews: pd.DataFrame) -> Split:
    """Whole entities are set aside when enough of them would remain to cluster by."""
    sizes = reviews["entity"].value_counts()
    many = len(sizes) * (1 - EXPLORED_SHARE) >= MIN_ENTITIES
    return "entities" if many and sizes.max() <= MAX_ENTITY_SHARE * len(reviews) else "reviews"


def explored(reviews: pd.DataFrame, split: Split) -> np.ndarray:
    """A mask that depends on each review alone, so new reviews never move old ones across it."""
    keys = reviews["key"].to_numpy()
    if split == "entities":
        names = pd.util.hash_array(reviews["entity"].astype("str").fillna("").to_numpy(object))
        keys = np.where(reviews["entity"].notna(), names, keys)
    return uniform(keys, _SALT) < EXPLORED_SHARE
