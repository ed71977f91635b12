"""Choosing alpha, the weight of the propensity in the loss."""

from collections.abc import Callable

import numpy as np

from causal_tasks.models.calibration import log_loss
from causal_tasks.models.data import FirstStage, Sample, Scores

GRID = (0.2, 0.5, 0.8)
# The paper refits at about 0.60 or less and keeps its first fit above 0.65. This is halfway.
LOW_ACCURACY = 0.625


def held_out_loss(sample: Sample, scores: Scores) -> float:
    """The training loss at alpha 0.5, whatever alpha trained the model, so that fits can be compared."""
    observed = np.where(sample.treatment == 1, scores.outcome_if_treated, scores.outcome_if_untreated)
    error = np.mean((observed - sample.outcome) ** 2) / sample.outcome.var()
    return float(error + 0.5 * log_loss(scores.logit, sample.treatment))


def first_alphas(rule: float | str) -> tuple[float, ...]:
    """The alphas that a rule tries whatever it finds."""
    return GRID if rule == "grid" else (0.5 if rule == "paper" else float(rule),)


def choose_alpha(
    sample: Sample, train: Callable[[Sample, float], FirstStage], rule: float | str
) -> tuple[float, dict[float, FirstStage]]:
    """The chosen alpha, and every fit that was tried. `rule` is a number, "paper" or "grid"."""
    tried = {alpha: train(sample, alpha) for alpha in first_alphas(rule)}
    if rule == "paper" and np.mean((tried[0.5].scores.logit > 0) == sample.treatment) <= LOW_ACCURACY:
        return 0.8, tried | {0.8: train(sample, 0.8)}
    return min(tried, key=lambda alpha: held_out_loss(sample, tried[alpha].scores)), tried
