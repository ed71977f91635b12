"""Every check in order, and the one rule that turns them into a verdict."""

from collections.abc import Callable
from dataclasses import replace
from pkgutil import resolve_name

import numpy as np

from causal_tasks.checks.evidence import Evidence
from causal_tasks.checks.study import LEVEL
from causal_tasks.results.audit import Audit
from causal_tasks.results.effect import Check, Effect, Verdict

# Each takes an Evidence, and gives any number of Checks.
CHECKS = (
    "causal_tasks.checks.fit:overlap_checks",
    "causal_tasks.checks.fit:balance",
    "causal_tasks.checks.fit:leakage",
    "causal_tasks.checks.fit:hidden_confounding",
    "causal_tasks.checks.refits:comparisons",
    "causal_tasks.checks.opinions:agreement",
    "causal_tasks.checks.study:audited",
    "causal_tasks.checks.study:multiplicity",
)


def holm(p_values: list[float]) -> list[float]:
    """P-values adjusted so that the chance of any false claim among them stays at the level."""
    order = np.argsort(p_values)
    adjusted = np.maximum.accumulate(np.array(p_values)[order] * np.arange(len(order), 0, -1))
    return [float(value) for value in np.minimum(adjusted, 1)[np.argsort(order)]]


def with_verdicts(
    effects: list[Effect], evidence_of: Callable[[Effect], Evidence], audit: Audit | None = None
) -> list[Effect]:
    """Each estimated effect with its checks and its verdict. One effect's evidence is loaded at a time."""
    tested = {effect.aspect: effect.p_value or 0.0 for effect in effects if effect.status == "ok"}
    adjusted = dict(zip(tested, holm(list(tested.values())), strict=True))

    def judged(effect: Effect, p_adjusted: float) -> Effect:
        effect = replace(effect, p_adjusted=p_adjusted)
        evidence = replace(evidence_of(effect), tested=len(tested), audit=audit)
        checks = [check for name in CHECKS for check in resolve_name(name)(evidence)]
        return replace(
            effect, checks=checks, verdict=verdict(checks, p_adjusted, audit.date if audit else None)
        )

    return [judged(each, adjusted[each.aspect]) if each.status == "ok" else each for each in effects]


def verdict(checks: list[Check], p_adjusted: float, audited: str | None) -> Verdict:
    """A failed check outranks a p-value that is too high, and that outranks a warning."""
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
