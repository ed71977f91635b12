"""Ridge regressions on each bag's mean vector.

What many sentences each say a little about, such as the overall tone, is learned best this way.
"""

import numpy as np

from causal_tasks.models.data import Sample
from causal_tasks.models.ridge import fold_grams, tuned_ridge

PENALTIES = ((1.0,), (100.0, 1000.0, 10_000.0))


def fit_averages(sample: Sample) -> np.ndarray:
    """(units, 2): out-of-fold parts of the treatment and of the outcome that the mean vector explains."""
    assert sample.bags is not None
    means = sample.bags.mean_vectors
    # The first columns are a constant and the treatment, scaled up so that the penalty barely shrinks them.
    table = np.empty((len(means), means.shape[1] + 3), dtype=np.float32)
    table[:, 0], table[:, 1], table[:, -1] = (
        100,
        100 * (sample.treatment - 0.5),
        sample.outcome - sample.outcome.mean(),
    )
    vectors = np.subtract(means, means.mean(0), out=table[:, 2:-1])
    vectors /= np.sqrt(np.einsum("ij,ij->j", vectors, vectors).mean() / len(means)) or 1.0
    grams, text, columns = fold_grams(table, sample.fold), np.arange(2, table.shape[1] - 1), []
    for free, target in (([0], 1), ([0, 1], -1)):
        used, block = np.r_[free, text, target], np.repeat([0, 1], [len(free), len(text)])
        weights, _ = tuned_ridge(grams[:, used][:, :, used], block, PENALTIES)
        columns.append(np.choose(sample.fold, (vectors @ weights[:, block == 1].T.astype(np.float32)).T))
    return np.column_stack(columns)
