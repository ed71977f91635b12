"""What the quality gate found."""

from dataclasses import dataclass


@dataclass(frozen=True)
class GateCheck:
    """`sentence` says what holds; or, if the check failed, what was seen and the remedy.

    A `waivable` check can fail on a real change, which the user may accept.
    """

    name: str
    passed: bool
    sentence: str
    waivable: bool = False


@dataclass(frozen=True)
class Gate:
    """`baseline` is the snapshot that this one was compared with, and `docs` is where the Data Docs are."""

    checks: tuple[GateCheck, ...]
    baseline: str | None = None
    docs: str | None = None
    accepted: bool = False

    @property
    def passed(self) -> bool:
        return all(check.passed or (check.waivable and self.accepted) for check in self.checks)
