"""What other methods say of an effect. Every number is finite or None."""

from dataclasses import dataclass, field

# The reason that a method gives when it does not apply, as opposed to having failed.
NOTHING_TO_ADJUST = "There are no words or covariates to adjust for."


@dataclass(frozen=True)
class Balance:
    """The gap between the arms in one trait, in standard deviations, before and after matching."""

    trait: str
    before: float
    after: float


@dataclass(frozen=True)
class Pair:
    """Short quotes from the remaining text of a treated unit and of a control matched to it."""

    treated: str
    control: str


@dataclass(frozen=True)
class Opinion:
    """One method's estimate, or the `reason` why it has none.

    `estimand` is the average that it estimates: overlap_weighted, ate or att. `headline` is that same
    average by the headline fit, on the same `units`. `selected` names what a lasso kept, strongest first.
    `matched_share` is the share of the treated that found a match.
    """

    estimand: str
    reason: str | None = None
    units: int = 0
    estimate: float | None = None
    std_error: float | None = None
    ci_low: float | None = None
    ci_high: float | None = None
    headline: float | None = None
    headline_std_error: float | None = None
    selected: list[str] = field(default_factory=list)
    matched_share: float | None = None
    balance: list[Balance] = field(default_factory=list)
    pairs: list[Pair] = field(default_factory=list)

    def figures(self) -> dict[str, float | None]:
        names = ("estimate", "std_error", "ci_low", "ci_high", "headline", "matched_share")
        return {name: getattr(self, name) for name in names}
