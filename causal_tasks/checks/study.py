"""Checks that come from the study as a whole, and not from one aspect's fit."""

from collections.abc import Iterator

from causal_tasks.checks.evidence import Evidence
from causal_tasks.checks.grading import excludes_zero, worded
from causal_tasks.results.effect import Check

LEVEL = 0.05


def audited(evidence: Evidence) -> list[Check]:
    audit = evidence.audit
    return audit.checks + audit.aspects.get(evidence.effect.aspect, []) if audit else []


def multiplicity(evidence: Evidence) -> Iterator[Check]:
    p_adjusted = evidence.effect.p_adjusted
    if evidence.tested > 1 and p_adjusted is not None:
        lucky = excludes_zero(evidence.effect) and p_adjusted >= LEVEL
        shown = f"{p_adjusted:.3f}" if p_adjusted >= 0.001 else "below 0.001"
        finding = f"Allowing for {evidence.tested} aspects, the p-value is {shown}."
        advice = "Among so many, a result like this could be luck."
        yield worded("multiplicity", "warn" if lucky else "pass", finding, advice)
