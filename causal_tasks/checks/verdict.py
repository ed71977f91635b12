"""The one rule that turns checks into a verdict."""

from dataclasses import replace

import numpy as np

from causal_tasks.checks.grading import excludes_zero, worded
from causal_tasks.results.audit import Audit
from causal_tasks.results.effect import Check, Effect, Verdict

LEVEL = 0.05


def holm(p_values: list[float]) -> list[float]:
    """P-values adjusted so that the chance of any false claim among them stays at the level."""
    order = np.argsort(p_values)
    adjusted = np.maximum.accumulate(np.array(p_values)[order] * np.arange(len(order), 0, -1))
    return [float(value) for value in np.minimum(adjusted, 1)[np.argsort(order)]]


def with_verdicts(effects: list[Effect], audit: Audit | None = None) -> list[Effect]:
    """Each estimated effect with its verdict, and with the checks that the audit and the others add."""
    tested = [effect.p_value for effect in effects if effect.p_value is not None]
    adjusted = iter(holm(tested))
    return [
        each if each.p_value is None else _judged(each, next(adjusted), len(tested), audit)
        for each in effects
    ]


def _judged(effect: Effect, p_adjusted: float, tested: int, audit: Audit | None) -> Effect:
    checks = effect.checks + (audit.checks + audit.aspects.get(effect.aspect, []) if audit else [])
    if tested > 1:
        lucky = excludes_zero(effect) and p_adjusted >= LEVEL
        shown = f"{p_adjusted:.3f}" if p_adjusted >= 0.001 else "below 0.001"
        finding = f"Allowing for {tested} aspects, the p-value is {shown}."
        advice = "Among so many, a result like this could be luck."
        checks.append(worded("multiplicity", "warn" if lucky else "pass", finding, advice))
    return replace(
        effect,
        p_adjusted=p_adjusted,
        checks=checks,
        verdict=verdict(checks, p_adjusted, audit.date if audit else None),
    )


def verdict(checks: list[Check], p_adjusted: float, audited: str | None) -> Verdict:
    """Any failure: unreliable. Else no significance: unclear. Else any warning: tentative. Else solid."""
    failed, warned = (
        ", ".join(check.name.replace("_", " ") for check in checks if check.status == status)
        for status in ("fail", "warn")
    )
    when = f" Audited on {audited}." if audited else ""
    if failed:
        return Verdict("unreliable", f"Do not rely on this figure. It failed: {failed}.{when}", audited)
    if p_adjusted >= LEVEL:
        return Verdict("unclear", f"The data cannot tell this effect from none.{when}", audited)
    if warned:
        return Verdict("tentative", f"Take this figure with care. It has warnings: {warned}.{when}", audited)
    return Verdict("solid", f"This effect is clear, and passed every check that was run.{when}", audited)
