"""What an audit found."""

from dataclasses import dataclass

from causal_tasks.results.effect import Check


@dataclass(frozen=True)
class Recovery:
    """Many plantings. An error ratio is the mean of |error| / |truth|, and `covered` counts intervals."""

    draws: int
    estimated: int
    covered: int = 0
    coverage: float | None = None
    bias: float | None = None
    error_ratio: float | None = None
    naive_error_ratio: float | None = None
    oracle_error_ratio: float | None = None
    label_accuracy: float | None = None


@dataclass(frozen=True)
class Audit:
    """`checks` bear on every aspect, and `aspects` holds each one's own. `code` names what was audited."""

    date: str
    snapshot: str
    units: int
    plantings: dict[str, Recovery]
    checks: list[Check]
    aspects: dict[str, list[Check]]
    code: str = ""
