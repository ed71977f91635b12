"""How far predicted propensities can be taken at their word."""

import numpy as np

from causal_tasks.effects.estimators import Predictions
from causal_tasks.effects.overlap import overlap
from causal_tasks.results.effect import Bin, Calibration

BINS = 10


def calibration(fit: Predictions) -> Calibration:
    """The reliability curve over ten equal bins, and its mean gap, weighted by units."""
    place = np.minimum((fit.unbounded * BINS).astype(int), BINS - 1)
    units, predicted, treated = (
        np.bincount(place, values, BINS) for values in (None, fit.unbounded, fit.treatment)
    )
    curve = [
        Bin(own / BINS, int(units[own]), float(predicted[own] / units[own]), float(treated[own] / units[own]))
        for own in np.flatnonzero(units).tolist()
    ]
    return Calibration(float(np.abs(predicted - treated).sum() / units.sum()), overlap(fit), curve)
