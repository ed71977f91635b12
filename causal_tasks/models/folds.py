"""The first stage of a model that is tuned a fold at a time."""

from collections.abc import Callable

import numpy as np

from causal_tasks.models.data import FirstStage, Fold, Sample, Scores

Tuner = Callable[[Sample, float, int], Fold]


def first_stage_by_folds(tuned: Tuner, sample: Sample, alpha: float) -> FirstStage:
    outputs, curves, sizes = np.empty((len(sample.units), 3)), [], []
    for number in np.unique(sample.fold).tolist():
        fold = tuned(sample, alpha, number)
        outputs[sample.fold == number] = fold.outputs
        curves.append(fold.curves)
        sizes.append(len(sample.units) - len(fold.outputs))
        del fold  # Its checkpoint would otherwise stay in memory while the next is tuned.
    pooled = {name: _pooled([curve[name] for curve in curves], sizes) for name in curves[0]}
    return FirstStage(Scores(*outputs.T), curves=pooled)


def _pooled(curves: list[list[float]], sizes: list[int]) -> list[float]:
    """The weighted mean of the folds' curves. A fold that stopped early keeps its last value."""
    epochs = max(map(len, curves))
    padded = [np.pad(curve, (0, epochs - len(curve)), "edge") for curve in curves]
    return list(map(float, np.average(padded, axis=0, weights=sizes)))
