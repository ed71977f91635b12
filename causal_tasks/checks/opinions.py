"""The check that other methods agree with the headline."""

import numpy as np

from causal_tasks.checks.evidence import Evidence
from causal_tasks.checks.grading import could_not_run, worded
from causal_tasks.results.effect import Check, Status
from causal_tasks.results.opinions import NOTHING_TO_ADJUST

# This is above the usual two standard errors, because the widest of three gaps is judged.
NOISE_ERRORS = 2.5
LARGE_SHARE = 0.25


def agreement(evidence: Evidence) -> list[Check]:
    """One check, worded for the method that disagrees most. There is none with nothing to adjust for."""
    judged: list[tuple[int, float, str]] = []
    for name, each in evidence.effect.opinions.items():
        if each.estimate is None or each.headline is None:
            continue
        error, other_error = each.std_error or 0, each.headline_std_error or 0
        gap = abs(each.estimate - each.headline)
        real = gap > max(NOISE_ERRORS * np.hypot(error, other_error), LARGE_SHARE * abs(each.headline))
        clear = abs(each.estimate) > NOISE_ERRORS * error and abs(each.headline) > NOISE_ERRORS * other_error
        severity = 2 if clear and each.estimate * each.headline < 0 else int(real)
        finding = (
            f"Of the other methods, {name.replace('_', ' ')} disagrees most: it gives {each.estimate:+.2f} "
            f"where the headline fit gives {each.headline:+.2f} for the same average."
        )
        judged.append((severity, gap, finding))
    if not judged:
        reasons = dict.fromkeys(each.reason for each in evidence.effect.opinions.values())
        failures = " ".join(reason for reason in reasons if reason and reason != NOTHING_TO_ADJUST)
        if not failures:
            return []
        return [could_not_run("second_opinions", f"No other method has an estimate. {failures}")]
    severity, _, finding = max(judged)
    statuses: tuple[Status, ...] = ("pass", "warn", "fail")
    advice = "That is more than noise, so the figure depends on the method. See what each adjusted for."
    return [worded("second_opinions", statuses[severity], finding, advice)]
