"""What an audit found, and the checks that it adds to a verdict."""

from dataclasses import dataclass

import numpy as np
from scipy.special import bdtr

from causal_tasks.checks.grading import excludes_zero, graded, worded
from causal_tasks.checks.refits import DISAGREEMENT, NEGLIGIBLE
from causal_tasks.results.audit import Recovery
from causal_tasks.results.effect import Check, Effect, Status

# Each pair is where a check starts to warn, and where it fails.
EXCESS_ERROR = (0.1, 0.3)
CHANCE_OF_SO_FEW_COVERED = (0.02, 0.0001)
SPREAD_IN_ERRORS = (1.0, 2.0)
KEYWORD_SHIFT = 0.2


@dataclass(frozen=True)
class Trial:
    """One planting. `estimate` is None if it could not be estimated."""

    truth: float
    estimate: float | None
    ci_low: float | None
    ci_high: float | None
    naive: float | None = None
    oracle: float | None = None
    label_accuracy: float | None = None


def recovery(trials: list[Trial]) -> Recovery:
    done = [trial for trial in trials if trial.estimate is not None]
    if not done:
        return Recovery(len(trials), 0)

    def column(name: str) -> np.ndarray:
        return np.array([getattr(trial, name) for trial in done], dtype=float)

    def mean(values: np.ndarray) -> float | None:
        return float(values.mean()) if np.isfinite(values).all() else None

    truth = column("truth")
    covered = int(((column("ci_low") <= truth) & (truth <= column("ci_high"))).sum())
    size = np.where(truth == 0, np.nan, np.abs(truth))
    ratios = [mean(np.abs(column(name) - truth) / size) for name in ("estimate", "naive", "oracle")]
    figures = [covered / len(done), mean(column("estimate") - truth), *ratios, mean(column("label_accuracy"))]
    return Recovery(len(trials), len(done), covered, *figures)


def _coverage(found: Recovery) -> float:
    """The chance that honest 95% intervals would cover so seldom."""
    return float(bdtr(found.covered, found.estimated, 0.95))


def _unestimated(name: str) -> Check:
    return Check(name, "warn", f"The {name.replace('_', ' ')} could not be estimated in these reviews.")


def planted_check(name: str, found: Recovery) -> Check:
    if found.error_ratio is None or found.oracle_error_ratio is None:
        return _unestimated(name)
    status = graded(found.error_ratio - found.oracle_error_ratio, EXCESS_ERROR)
    if status == "pass" and _coverage(found) < CHANCE_OF_SO_FEW_COVERED[0]:
        status = "warn"
    how = "written into the text" if found.label_accuracy is not None else "given as a column"
    finding = (
        f"A known effect, {how}, was recovered with an error of {found.error_ratio:.0%} (naive: "
        f"{found.naive_error_ratio:.0%}; noise alone: {found.oracle_error_ratio:.0%}), and "
        f"{found.covered} of {found.estimated} intervals held it."
    )
    return worded(name, status, finding, "Strong confounding is not fully removed in these reviews.")


def placebo_check(name: str, found: Recovery, outcome_sd: float) -> Check:
    if found.bias is None:
        return _unestimated(name)
    status = graded(_coverage(found), CHANCE_OF_SO_FEW_COVERED)
    finding = (
        f"{found.estimated - found.covered} of {found.estimated} {name.replace('_', ' ')}s came out "
        f"significant, and their mean effect was {found.bias:+z.3f}."
    )
    matters = abs(found.bias) > NEGLIGIBLE * outcome_sd
    return worded(name, status if matters else "pass", finding, "That is more than chance gives.")


def _range(estimates: list[float]) -> str:
    return f"{min(estimates):+z.2f} to {max(estimates):+z.2f}"


def stability(name: str, subject: str, base: Effect, refits: list[Effect]) -> Check:
    """Compare the spread of the refits with the standard error, which does not include that spread."""
    estimates = [each.estimate for each in (base, *refits) if each.estimate is not None]
    if len(estimates) <= len(refits):
        return Check(name, "warn", f"{subject} do not always give an estimate.")
    spread = float(np.std(estimates, ddof=1)) / max(base.std_error or 0, 1e-12)
    finding = f"{subject} give estimates from {_range(estimates)}, a spread of {spread:.1f} standard errors."
    return worded(name, graded(spread, SPREAD_IN_ERRORS), finding, "The interval is too narrow.")


def keyword_sensitivity(base: Effect, refits: list[Effect]) -> Check:
    """Dropping keywords changes who is compared, so only a shift that is both real and large counts."""
    name, centre = "keyword_sensitivity", base.estimate or 0.0
    done = [(each.estimate, each.std_error or 0.0, each) for each in refits if each.estimate is not None]
    if not done:
        return Check(name, "warn", "With a third of the keywords left out, there is never an estimate.")
    moved = any(
        abs(value - centre) > max(DISAGREEMENT * error, KEYWORD_SHIFT * abs(centre))
        for value, error, _ in done
    )
    flipped = excludes_zero(base) and any(
        excludes_zero(each) and value * centre < 0 for value, _, each in done
    )
    finding = (
        f"Leaving out each third of the keywords gives estimates from {_range([each[0] for each in done])}."
    )
    status: Status = "fail" if flipped else "warn" if moved else "pass"
    return worded(name, status, finding, "The keywords may name more than one thing.")
