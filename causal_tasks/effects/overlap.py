"""Whether the arms are alike enough to be compared."""

import numpy as np

from causal_tasks.effects.estimators import Predictions
from causal_tasks.errors import NotEstimable

MIN_RELATIVE_OVERLAP = 0.1


def overlap(fit: Predictions) -> float:
    """The mean predicted probability of the arm that a unit did not get."""
    return float(np.where(fit.treatment == 1, 1 - fit.unbounded, fit.unbounded).mean())


def relative_overlap(fit: Predictions) -> float:
    """Overlap as a share of what random assignment would give, so that a rare mention is judged fairly."""
    share = fit.treatment.mean()
    return overlap(fit) / (2 * share * (1 - share))


def effective_size(fit: Predictions, arm: int) -> float:
    """Kish's count of equally weighted units that an arm's weighted units are worth."""
    weights = fit.signed_weight[fit.treatment == arm]
    return float(weights.sum() ** 2 / np.square(weights).sum())


def require_overlap(fit: Predictions) -> None:
    if (found := relative_overlap(fit)) < MIN_RELATIVE_OVERLAP:
        raise NotEstimable(
            "the arms have no overlap: the text and covariates all but give the treatment away (overlap "
            f"is {found:.0%} of a randomised study's, and {MIN_RELATIVE_OVERLAP:.0%} is needed). Remove "
            "what restates the treatment: add the missing keywords, or drop that covariate or text."
        )


def spread(fit: Predictions) -> dict[str, list[int]]:
    """Each arm's units in each twentieth of the propensity."""
    arms = {"treated": fit.treatment == 1, "control": fit.treatment == 0}
    return {name: np.histogram(fit.unbounded[own], 20, (0, 1))[0].tolist() for name, own in arms.items()}
