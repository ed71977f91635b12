"""What an analysis returns. Every number is finite or None; effects are treated minus control."""

from dataclasses import asdict, dataclass, field
from typing import Any, Literal

from causal_tasks.results.analysis import Analysis
from causal_tasks.results.examples import Examples
from causal_tasks.results.heterogeneity import Heterogeneity
from causal_tasks.results.opinions import Opinion

Status = Literal["pass", "warn", "fail"]


@dataclass(frozen=True)
class Estimate:
    """A figure in the outcome's units with its 95% interval. Q-only has no valid error, so it gives None."""

    estimate: float
    std_error: float | None = None
    ci_low: float | None = None
    ci_high: float | None = None
    p_value: float | None = None


@dataclass(frozen=True)
class Comparison:
    """A refit that stands beside an effect, or the `reason` why there is none."""

    meaning: str
    estimate: float | None = None
    std_error: float | None = None
    ci_low: float | None = None
    ci_high: float | None = None
    naive: float | None = None
    reason: str | None = None


@dataclass(frozen=True)
class Sensitivity:
    """Where a hidden confounder of the given `strength` could put the effect, without and with noise.

    The robustness values are the strengths that would take the estimate, or its one-sided 95% bound, to zero.
    """

    strength: float
    low: float
    high: float
    ci_low: float
    ci_high: float
    robustness_value: float
    robustness_value_ci: float


@dataclass(frozen=True)
class Bin:
    """The units whose propensity is in the tenth from `start`: its mean, and the share treated."""

    start: float
    units: int
    predicted: float
    observed: float


@dataclass(frozen=True)
class Calibration:
    expected_error: float
    overlap: float
    curve: list[Bin]


@dataclass(frozen=True)
class AlphaFit:
    alpha: float
    held_out_loss: float
    estimate: float
    ci_low: float | None
    ci_high: float | None
    chosen: bool


@dataclass(frozen=True)
class Check:
    name: str
    status: Status
    sentence: str


@dataclass(frozen=True)
class Verdict:
    """`audited` is the date of the audit whose checks it includes."""

    level: Literal["solid", "tentative", "unclear", "unreliable"]
    sentence: str
    audited: str | None = None


@dataclass(frozen=True)
class Segment:
    """The simultaneous interval holds for all segments at once. `p_adjusted` tests it against the average."""

    column: str
    value: str
    units: int
    estimate: float | None = None
    ci_low: float | None = None
    ci_high: float | None = None
    reason: str | None = None
    std_error: float | None = None
    simultaneous_low: float | None = None
    simultaneous_high: float | None = None
    p_adjusted: float | None = None


@dataclass(frozen=True)
class Step:
    """How many units were left after one rule narrowed the cohort."""

    rule: str
    units: int


@dataclass(frozen=True)
class Term:
    word: str
    weight: float


@dataclass(frozen=True)
class Explanation:
    """The words that most raise and lower each head, under the keys g+, g-, Q0+, Q0-, Q1+ and Q1-.

    g is the propensity, Q0 the outcome if not treated and Q1 the outcome if treated. Weights sum to 1
    within a list. `convergence_delta` is each head's attribution error as a share of what was attributed.
    `divergence` is the Jensen-Shannon divergence, in bits, of Q0+ to Q1+ and of Q0- to Q1-. `attention`
    lists the `tokens` and `spans` that CLS attends to after tuning and not before.
    """

    terms: dict[str, list[Term]]
    convergence_delta: dict[str, float] = field(default_factory=dict)
    divergence: dict[str, float] = field(default_factory=dict)
    attention: dict[str, list[Term]] = field(default_factory=dict)


@dataclass(frozen=True)
class Effect:
    """One aspect's result. The headline `estimate` is AIPW on the second stage's predictions.

    `estimators` holds the first stage's naive, q_only, ipw, aipw, ipw_calibrated and aipw_calibrated.
    `stars_at_stake` is the average rating gained if no unit had the complaint (or the mention),
    and `affected` the share of units that have it. `calibration` describes each fit's propensity.
    `training` holds curves by round, such as `validation_loss`. `spread` counts the `treated` and
    `control` units in each twentieth of the propensity.
    """

    aspect: str
    status: Literal["ok", "not_estimable"]
    reason: str | None = None
    contrast: str | None = None
    n_treated: int = 0
    n_control: int = 0
    naive: float | None = None
    estimate: float | None = None
    std_error: float | None = None
    ci_low: float | None = None
    ci_high: float | None = None
    segments: list[Segment] = field(default_factory=list)
    stars_at_stake: float | None = None
    affected: float | None = None
    p_value: float | None = None
    p_adjusted: float | None = None
    verdict: Verdict | None = None
    checks: list[Check] = field(default_factory=list)
    sensitivity: Sensitivity | None = None
    comparisons: dict[str, Comparison] = field(default_factory=dict)
    calibration: dict[str, Calibration] = field(default_factory=dict)
    alphas: list[AlphaFit] = field(default_factory=list)
    estimators: dict[str, Estimate] = field(default_factory=dict)
    diagnostics: dict[str, float] = field(default_factory=dict)
    training: dict[str, list[float]] = field(default_factory=dict)
    cohort: list[Step] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    explanation: Explanation | None = None
    examples: Examples | None = None
    over_time: list[Segment] = field(default_factory=list)
    spread: dict[str, list[int]] = field(default_factory=dict)
    heterogeneity: Heterogeneity | None = None
    opinions: dict[str, Opinion] = field(default_factory=dict)

    @property
    def baseline(self) -> float | None:
        """What a meaningless aspect gets in the same design."""
        found = (self.comparisons.get(name) for name in ("same_ratings", "any_remark", "placebo"))
        return next((each.estimate for each in found if each), None)

    def __repr__(self) -> str:
        if self.estimate is None:
            return f"<Effect of {self.aspect!r}: not estimable. {self.reason}>"
        level = f", {self.verdict.level}" if self.verdict else ""
        return f"<Effect of {self.aspect!r}: {self.estimate:+.3g}{level}>"

    def _repr_html_(self) -> str:
        return _for_notebook([self])

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)


def _for_notebook(effects: list[Effect], analysis: Analysis | None = None) -> str:
    # A notebook asks the object itself how to show it, so this one import points up the layers.
    from causal_tasks.report.page import render_for_notebook

    return render_for_notebook(effects, analysis)
