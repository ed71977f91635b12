"""Bounds under a hidden confounder (Chernozhukov, Cinelli, Newey, Sharma and Syrgkanis 2022)."""

import numpy as np
from scipy.optimize import brentq
from scipy.special import ndtri

from causal_tasks.effects.estimators import Predictions, aipw_scores, interval
from causal_tasks.results.effect import Sensitivity

STRENGTH = 0.03


def sensitivity(fit: Predictions, strength: float = STRENGTH) -> Sensitivity:
    """`strength` is the share of the residual outcome, and of the weights, that a hidden cause explains."""
    scores = aipw_scores(fit)
    estimate, count = float(scores.mean()), len(scores)
    noise = fit.residual**2
    weight = 2 / (fit.propensity * (1 - fit.propensity)) - fit.signed_weight**2
    if weight.mean() <= 0:
        # The debiased form can turn negative under a poor propensity. The plain one cannot.
        weight = fit.signed_weight**2
    scale = max(float(np.sqrt(noise.mean() * weight.mean())), 1e-12)
    scale_scores = (noise.mean() * (weight - weight.mean()) + weight.mean() * (noise - noise.mean())) / (
        2 * scale
    )

    def bound(share: float, side: float, quantile: float = 0.0) -> float:
        factor = side * share / np.sqrt(1 - share)
        error = interval(0, (scores - estimate + factor * scale_scores) / count, fit.cluster).std_error or 0.0
        return float(estimate + factor * scale + side * quantile * error)

    def robustness(quantile: float) -> float:
        towards_zero = -1.0 if estimate > 0 else 1.0
        ends = [-towards_zero * bound(share, towards_zero, quantile) for share in (0, 0.9999)]
        if ends[0] <= 0 or ends[1] >= 0:
            return float(ends[0] > 0)
        return float(brentq(bound, 0, 0.9999, args=(towards_zero, quantile), xtol=1e-6))

    one_sided = float(ndtri(0.95))
    return Sensitivity(
        strength=strength,
        low=bound(strength, -1),
        high=bound(strength, 1),
        ci_low=bound(strength, -1, one_sided),
        ci_high=bound(strength, 1, one_sided),
        robustness_value=robustness(0),
        robustness_value_ci=robustness(one_sided),
    )
