"""What the quality gate found."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Check:
    """`sentence` says what holds; or, if the check failed, what was seen and the remedy."""

    name: str
    passed: bool
    sentence: str


@dataclass(frozen=True)
class Gate:
    checks: tuple[Check, ...]

    @property
    def passed(self) -> bool:
        return all(check.passed for check in self.checks)
