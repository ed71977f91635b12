"""From the prediction table to one aspect's result."""

from dataclasses import replace

import numpy as np
import pandas as pd

from causal_tasks.effects import estimators, overlap
from causal_tasks.effects.estimators import Predictions
from causal_tasks.effects.results import Effect
from causal_tasks.effects.segments import segment_effects


def summarise(effect: Effect, table: pd.DataFrame, segments: pd.DataFrame) -> Effect:
    """`effect` with its figures filled in. Raises NotEstimable when the arms do not overlap."""
    raw, calibrated, final = (Predictions.of(table, fit) for fit in ("raw", "calibrated", "second_stage"))
    overlap.require_overlap(final)
    naive, headline = estimators.naive(final), estimators.aipw(final)
    return replace(
        effect,
        status="ok",
        naive=naive.estimate,
        estimate=headline.estimate,
        std_error=headline.std_error,
        ci_low=headline.ci_low,
        ci_high=headline.ci_high,
        segments=segment_effects(final, segments),
        estimators={
            "naive": naive,
            "q_only": estimators.q_only(raw),
            "ipw": estimators.ipw(raw),
            "aipw": estimators.aipw(raw),
            "ipw_calibrated": estimators.ipw(calibrated),
            "aipw_calibrated": estimators.aipw(calibrated),
            "att": estimators.att(final),
            "atc": estimators.atc(final),
        },
        diagnostics={
            "clusters": float(final.cluster.max() + 1),
            "overlap": overlap.overlap(final),
            "relative_overlap": overlap.relative_overlap(final),
            "effective_treated": overlap.effective_size(final, 1),
            "effective_control": overlap.effective_size(final, 0),
            "treatment_accuracy": float(np.mean((final.unbounded > 0.5) == final.treatment)),
            "outcome_rmse": float(np.sqrt(np.mean(final.residual**2))),
        },
    )


def stars_at_stake(effect: Effect, population: int) -> float:
    """The average rating gained, over `population` units, if none had the complaint or the mention."""
    if effect.contrast == "polarity":
        return effect.n_control / population * effect.estimators["atc"].estimate
    return -effect.n_treated / population * effect.estimators["att"].estimate


def ranked(effects: list[Effect]) -> list[Effect]:
    """Most stars at stake first, whichever their sign; what could not be estimated comes last."""
    return sorted(effects, key=lambda effect: (effect.status != "ok", -abs(effect.stars_at_stake or 0)))
