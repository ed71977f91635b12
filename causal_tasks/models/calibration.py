"""Temperature scaling of the propensity (Guo et al. 2017)."""

from dataclasses import replace

import numpy as np
from scipy.optimize import minimize_scalar

from causal_tasks.models.data import Sample, Scores

TEMPERATURES = (0.05, 50.0)


def log_loss(logit: np.ndarray, treatment: np.ndarray) -> float:
    return float(np.logaddexp(0, (1 - 2 * treatment) * logit).mean())


def fit_temperature(logit: np.ndarray, treatment: np.ndarray) -> float:
    """The divisor of the logit with the least log-loss."""
    best = minimize_scalar(
        lambda power: log_loss(logit / np.exp(power), treatment),
        bounds=np.log(TEMPERATURES),
        method="bounded",
    )
    return float(np.exp(best.x))


def calibrate(sample: Sample, scores: Scores) -> tuple[Scores, float]:
    """Scale each fold by a temperature fitted on the other folds. Also returns the mean temperature."""
    logit, temperatures = scores.logit.copy(), []
    for learn, held in sample.splits():
        temperatures.append(fit_temperature(scores.logit[learn], sample.treatment[learn]))
        logit[held] /= temperatures[-1]
    return replace(scores, logit=logit), float(np.mean(temperatures))
