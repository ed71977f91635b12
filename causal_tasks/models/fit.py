"""From a sample to the table of out-of-fold predictions. A pure function: refits call it too."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from causal_tasks.models.calibration import calibrate
from causal_tasks.models.data import Sample, prediction_table
from causal_tasks.models.second_stage import fit_second_stage
from causal_tasks.models.words import fit_words


@dataclass(frozen=True)
class Fit:
    """`predictions` holds the fits raw, calibrated and second_stage. `weights` is what explanations need."""

    predictions: pd.DataFrame
    temperature: float
    weights: dict[str, np.ndarray]
    curves: dict[str, list[float]] = field(default_factory=dict)


def fit(sample: Sample, model: str, alpha: float = 0.5, seed: int = 0) -> Fit:
    words = fit_words(sample)
    first, weights, curves = [words.scores], {"pull": words.pull}, {}
    if model == "frozen" and sample.bags is not None and len(sample.bags.rows):
        from causal_tasks.models.frozen import fit_frozen

        frozen = fit_frozen(sample, alpha, seed)
        first.insert(0, frozen.scores)
        weights = {name: value.numpy() for name, value in frozen.network.state_dict().items()}
        curves = frozen.curves
    calibrated, temperature = calibrate(sample, first[0])
    fits = {"raw": first[0], "calibrated": calibrated, "second_stage": fit_second_stage(sample, first, seed)}
    return Fit(prediction_table(sample, fits), temperature, weights, curves)
