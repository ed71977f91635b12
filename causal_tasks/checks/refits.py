"""Checks that set an effect beside refits of the same design."""

import numpy as np

from causal_tasks.checks.evidence import Evidence
from causal_tasks.checks.grading import excludes_zero, graded, worded
from causal_tasks.results.effect import Check, Comparison

# In standard errors: where a check starts to warn, and where it fails.
PLACEBO = (2.5, 4.0)
DISAGREEMENT = 2.0
# In standard deviations of the outcome. A gap below this matters to nobody, however certain.
NEGLIGIBLE = 0.03


def comparisons(evidence: Evidence) -> list[Check]:
    """A refit that could not be estimated gives no check."""
    effect = evidence.effect
    assert effect.estimate is not None
    assert effect.std_error is not None
    checks, negligible = [], NEGLIGIBLE * effect.diagnostics["outcome_sd"]
    for name, other in effect.comparisons.items():
        if other.estimate is None or other.std_error is None:
            continue
        if name == "placebo":
            score = (
                abs(other.estimate) / max(other.std_error, 1e-12) if abs(other.estimate) > negligible else 0
            )
            finding = f"A mention planted at random comes out at {_span(other)}."
            checks.append(
                worded(
                    name, graded(score, PLACEBO), finding, "It should be zero, so the design is biased here."
                )
            )
        elif name == "length_rule":
            noise = DISAGREEMENT * max(effect.std_error, other.std_error)
            agree = abs(effect.estimate - other.estimate) <= max(noise, negligible)
            finding = f"The other way of allowing for a review's length gives {_span(other)}."
            checks.append(
                worded(name, "pass" if agree else "warn", finding, "They disagree, so length itself matters.")
            )
        elif name in ("any_remark", "same_ratings"):
            lead = np.sign(effect.estimate) * (effect.estimate - other.estimate)
            stronger = lead > DISAGREEMENT * np.hypot(effect.std_error, other.std_error)
            advice = (
                "This aspect is no stronger than any other remark."
                if name == "any_remark"
                else "This aspect does no more than its mentioners' own ratings do by arithmetic."
            )
            status = stronger or not excludes_zero(effect)
            checks.append(
                worded(name, "pass" if status else "warn", f"{other.meaning} gives {_span(other)}.", advice)
            )
    return checks


def _span(other: Comparison) -> str:
    return f"{other.estimate:+z.2f} ({other.ci_low:+z.2f} to {other.ci_high:+z.2f})"
