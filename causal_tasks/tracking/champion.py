"""The rule that moves the champion. Only checks and the outcome error count.

Propensity loss falls when the text gives the treatment away, and a larger effect is not a truer one.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from causal_tasks.results.effect import Effect
from causal_tasks.tracking.models import Champion, Decision

MIN_SHARED_ARM = 20
MIN_SHARED_SHARE = 0.5


@dataclass(frozen=True)
class Shared:
    """How many units several models have alike, and each one's RMSE on them, or None if they are too few."""

    units: int
    errors: list[float] | None


def on_shared_units(held_out: Sequence[pd.DataFrame]) -> Shared:
    """Units are alike in key, treatment and outcome. Copies of one review count once."""
    each = [table.groupby(["key", "treatment", "outcome"])["squared_error"].mean() for table in held_out]
    shared = pd.concat(each, axis=1, join="inner")
    arms = np.bincount(shared.index.get_level_values("treatment").astype(int), minlength=2)
    enough = arms.min() >= MIN_SHARED_ARM and len(shared) >= MIN_SHARED_SHARE * min(map(len, each))
    return Shared(len(shared), np.sqrt(shared.mean()).tolist() if enough else None)


def decide(effect: Effect, snapshot: str, held_out: pd.DataFrame, champion: Champion | None) -> Decision:
    failed = [check.name for check in effect.checks if check.status == "fail"]
    if failed or effect.status != "ok":
        return Decision(False, f"Not promoted: it failed {', '.join(failed) or 'to give an estimate'}.")
    if champion is None:
        return Decision(True, "Promoted: no check failed, and there was no champion.")
    rival = f"version {champion.version}"
    if champion.snapshot > snapshot:
        return Decision(False, f"Not promoted: {rival} was trained on a later snapshot.")
    theirs = pd.read_parquet(champion.held_out) if champion.held_out else held_out.iloc[:0]
    shared = on_shared_units([held_out, theirs])
    if shared.errors is None:
        return Decision(
            False,
            f"Not promoted: it shares {shared.units:,} units with {rival}, too few in all or in one arm. "
            "If the labels or reviews were meant to change, move the alias by hand.",
        )
    own, other = shared.errors
    return Decision(
        own <= other,
        f"{'Promoted' if own <= other else 'Not promoted'}: on {shared.units:,} shared units its outcome "
        f"error is {own:.4f}, against {other:.4f} for {rival}.",
    )
