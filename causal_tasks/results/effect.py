"""What an analysis returns. Every number is finite or None; effects are treated minus control."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from typing import Any, ClassVar, Literal, cast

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


@dataclass(frozen=True, kw_only=True)
class Counts:
    """An aspect's cohort, or with a `reason` the units that were too few for one.

    `affected` is the share of eligible units with the complaint, or the mention.
    """

    aspect: str = field(kw_only=False)
    reason: str | None = None
    contrast: str | None = None
    n_treated: int = 0
    n_control: int = 0
    affected: float | None = None
    cohort: list[Step] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True, kw_only=True)
class Figures:
    """What the table of predictions gives. The headline `estimate` is AIPW on the second stage's.

    `estimators` holds the first stage's naive, q_only, ipw, aipw, ipw_calibrated and aipw_calibrated.
    `stars_at_stake` is the average rating gained if no unit had the complaint, or the mention.
    `calibration` describes each fit's propensity, and `training` holds curves by round. `spread` counts the
    `treated` and `control` units in each twentieth of the propensity.
    """

    naive: float | None = None
    estimate: float | None = None
    std_error: float | None = None
    ci_low: float | None = None
    ci_high: float | None = None
    segments: list[Segment] = field(default_factory=list)
    stars_at_stake: float | None = None
    p_value: float | None = None
    sensitivity: Sensitivity | None = None
    calibration: dict[str, Calibration] = field(default_factory=dict)
    alphas: list[AlphaFit] = field(default_factory=list)
    estimators: dict[str, Estimate] = field(default_factory=dict)
    diagnostics: dict[str, float] = field(default_factory=dict)
    training: dict[str, list[float]] = field(default_factory=dict)
    over_time: list[Segment] = field(default_factory=list)
    spread: dict[str, list[int]] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class Refits:
    comparisons: dict[str, Comparison] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class Variation:
    heterogeneity: Heterogeneity | None = None


@dataclass(frozen=True, kw_only=True)
class SecondOpinions:
    opinions: dict[str, Opinion] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class Wording:
    explanation: Explanation | None = None
    examples: Examples | None = None


class Shown:
    """A notebook asks a result itself how to show it. The report's code sets `html` when it is imported."""

    html: ClassVar[Callable[[Any], str] | None] = None

    def _repr_html_(self) -> str | None:
        return Shown.html(self) if Shown.html else None

    def to_dict(self) -> dict[str, Any]:
        return asdict(cast(Any, self))


@dataclass(frozen=True)
class Effect(Wording, SecondOpinions, Variation, Refits, Figures, Counts, Shown):
    """One aspect's result: what each stage found, and the checks of it."""

    status: Literal["ok", "not_estimable"]
    p_adjusted: float | None = None
    verdict: Verdict | None = None
    checks: list[Check] = field(default_factory=list)

    @property
    def baseline(self) -> float | None:
        """What a meaningless aspect gets in the same design."""
        found = (self.comparisons.get(name) for name in ("same_ratings", "any_remark", "placebo"))
        return next((each.estimate for each in found if each), None)

    def __repr__(self) -> str:
        if self.status != "ok":
            return f"<Effect of {self.aspect!r}: not estimable. {self.reason}>"
        level = f", {self.verdict.level}" if self.verdict else ""
        return f"<Effect of {self.aspect!r}: {self.estimate:+.3g}{level}>"
