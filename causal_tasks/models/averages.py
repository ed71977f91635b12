"""Ridge regressions on each bag's mean vector.

What many sentences each say a little about, such as the overall tone, is learned best this way.
"""

import numpy as np

from causal_tasks.models.data import Sample
from causal_tasks.models.ridge import tuned_ridge

PENALTIES = ((1.0,), (100.0, 1000.0, 10_000.0))


def fit_averages(sample: Sample) -> np.ndarray:
    """(units, 2): out-of-fold parts of the treatment and of the outcome that the mean vector explains."""
    assert sample.bags is not None
    vectors = sample.bags.mean_vectors - sample.bags.mean_vectors.mean(0)
    vectors /= vectors.std() or 1.0
    arms = 100.0 * np.column_stack([sample.treatment, 1 - sample.treatment])
    columns = []
    for free, target in ((arms.sum(1, keepdims=True), sample.treatment - 0.5), (arms, sample.outcome)):
        block = np.repeat([0, 1], [free.shape[1], vectors.shape[1]])
        weights, _ = tuned_ridge(np.hstack([free, vectors]), target, sample.fold, block, PENALTIES)
        columns.append(np.choose(sample.fold, weights[:, block == 1] @ vectors.T))
    return np.column_stack(columns)
