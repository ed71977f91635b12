"""From a sample to the table of out-of-fold predictions. A pure function: refits call it too."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from causal_tasks.models.calibration import calibrate
from causal_tasks.models.covariates import has_rare_levels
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
    first, weights, curves = [], {}, {}
    if model == "frozen" and sample.bags is not None:
        from causal_tasks.models.frozen import fit_frozen

        frozen = fit_frozen(sample, alpha, seed)
        first.append(frozen.scores)
        weights = {name: value.numpy() for name, value in frozen.network.state_dict().items()}
        curves = frozen.curves
    # These learners take many tiny steps, and waking a second thread for each costs more than it saves.
    with threadpool_limits(1):
        words = fit_words(sample)
        first.append(words.scores)
        calibrated, temperature = calibrate(sample, first[0])
        # Where the second stage sees every feature itself, a first stage would only add noise.
        reduces = sample.bags is not None or has_rare_levels(sample.covariates)
        final = fit_second_stage(sample, first if reduces else [])
    table = prediction_table(sample, {"raw": first[0], "calibrated": calibrated, "second_stage": final})
    return Fit(table, temperature, weights or {"pull": words.pull}, curves)
