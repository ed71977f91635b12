"""Checks that set an effect beside refits of the same design."""

from collections.abc import Iterator

import numpy as np

from causal_tasks.checks.evidence import Evidence
from causal_tasks.checks.grading import could_not_run, excludes_zero, graded, worded
from causal_tasks.results.effect import Check, Comparison, Effect

# In standard errors: where a check starts to warn, and where it fails.
PLACEBO = (2.5, 4.0)
DISAGREEMENT = 2.0
# In standard deviations of the outcome. A gap below this matters to nobody, however certain.
NEGLIGIBLE = 0.03
_BASELINE_ADVICE = {
    "any_remark": "This aspect is no stronger than any other remark.",
    "same_ratings": "This aspect does no more than its mentioners' own ratings do by arithmetic.",
}


def comparisons(evidence: Evidence) -> Iterator[Check]:
    """One check for each refit that is judged. The others are only shown beside the effect."""
    for name, refit in evidence.effect.comparisons.items():
        if name not in ("placebo", "length_rule", *_BASELINE_ADVICE):
            continue
        if refit.reason:
            yield could_not_run(name, f"Its refit has no estimate: {refit.reason}")
        else:
            yield _judged(name, evidence.effect, refit)


def _judged(name: str, effect: Effect, refit: Comparison) -> Check:
    estimate, error, other, other_error = np.array(
        [effect.estimate, effect.std_error, refit.estimate, refit.std_error], dtype=float
    )
    negligible = NEGLIGIBLE * effect.diagnostics["outcome_sd"]
    span = f"{other:+z.2f} ({refit.ci_low:+z.2f} to {refit.ci_high:+z.2f})"
    if name == "placebo":
        score = abs(other) / max(other_error, 1e-12) if abs(other) > negligible else 0
        finding = f"A mention planted at random comes out at {span}."
        return worded(
            name, graded(score, PLACEBO), finding, "It should be zero, so the design is biased here."
        )
    if name == "length_rule":
        agree = abs(estimate - other) <= max(DISAGREEMENT * max(error, other_error), negligible)
        finding = f"The other way of allowing for a review's length gives {span}."
        return worded(name, "pass" if agree else "warn", finding, "They disagree, so length itself matters.")
    stronger = np.sign(estimate) * (estimate - other) > DISAGREEMENT * np.hypot(error, other_error)
    passes = stronger or not excludes_zero(effect)
    return worded(
        name, "pass" if passes else "warn", f"{refit.meaning} gives {span}.", _BASELINE_ADVICE[name]
    )
