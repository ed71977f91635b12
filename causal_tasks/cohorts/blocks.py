"""A cohort too large to hold at once, as blocks of whole clusters that are each fitted alone."""

import math

import numpy as np

from causal_tasks.cohorts.cohort import Cohort
from causal_tasks.models.data import FOLDS
from causal_tasks.study.models import MODELS

# With 384-wide vectors, fitting this many takes about 1.5 GB.
BLOCK_CLAUSES = 600_000
# Each block needs this many clusters of the rarer arm, not counting those in that arm's fullest fold.
LEAST_CLUSTERS = 12


def blocks_of(cohort: Cohort, model: str) -> list[np.ndarray]:
    """Masks over the units. Clusters are dealt in turn, so each block has its share of each arm and fold.

    An arm with few clusters allows only few blocks, since every fold of a block must learn from both arms.
    """
    units, sizes = cohort.units, cohort.sizes
    count = math.ceil(sizes.sum() / BLOCK_CLAUSES)
    # A model that is tuned by fold holds no vectors in memory, so it needs no blocks.
    if count < 2 or MODELS[model].by_fold:
        return [np.ones(len(units), dtype=bool)]
    cluster, treatment = units["cluster"].to_numpy(), units["treatment"].to_numpy()
    fold = np.zeros(cluster.max() + 1, dtype=int)
    fold[cluster] = units["fold"]
    arms = [np.bincount(cluster, treatment == arm) > 0 for arm in (0, 1)]
    common, rare = sorted(arms, key=np.sum, reverse=True)
    by_fold = np.bincount(fold[rare], minlength=FOLDS)
    count = max(1, min(count, (by_fold.sum() - by_fold.max()) // LEAST_CLUSTERS))
    block = np.empty(len(fold), dtype=int)
    block[np.lexsort((np.bincount(cluster, sizes), common, fold, rare))] = np.arange(len(fold)) % count
    return [block[cluster] == number for number in range(count)]
