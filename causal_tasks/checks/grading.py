"""What every check shares: grading a figure against its limits, and wording the finding."""

from causal_tasks.results.effect import Check, Effect, Status


def graded(value: float, limits: tuple[float, float]) -> Status:
    """`limits` may rise or fall: worse is the direction from the first to the second."""
    worse = 1 if limits[1] > limits[0] else -1
    warns, fails = (worse * value > worse * limit for limit in limits)
    return "fail" if fails else "warn" if warns else "pass"


def worded(name: str, status: Status, finding: str, advice: str) -> Check:
    return Check(name, status, finding if status == "pass" else f"{finding} {advice}")


def could_not_run(name: str, reason: str) -> Check:
    """A check that applies but has nothing to judge warns, since nobody knows that it would have passed."""
    return Check(name, "warn", f"This check could not run. {reason}")


def excludes_zero(effect: Effect) -> bool:
    return effect.ci_low is not None and effect.ci_high is not None and effect.ci_low * effect.ci_high > 0
