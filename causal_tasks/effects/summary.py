"""From the prediction table to one aspect's result."""

from collections.abc import Callable, Iterable
from dataclasses import replace

import numpy as np
import pandas as pd

from causal_tasks.effects import estimators, overlap
from causal_tasks.effects.calibration import calibration
from causal_tasks.effects.estimators import Predictions
from causal_tasks.effects.segments import segment_effects
from causal_tasks.effects.sensitivity import sensitivity
from causal_tasks.errors import NotEstimable
from causal_tasks.results.effect import AlphaFit, Counts, Effect, Figures
from causal_tasks.results.stages import Training

LEAKED_WORDS = " These words give it away: "


def assembled(counts: Counts, parts: Callable[[], Iterable[object]], *always: object) -> Effect:
    """The one place where an effect is put together. `parts` raises NotEstimable if there can be none."""
    found = vars(counts) | {name: value for part in always for name, value in vars(part).items()}
    try:
        found |= {name: value for part in parts() for name, value in vars(part).items()}
    except NotEstimable as reason:
        return replace(Effect(**found, status="not_estimable"), reason=str(reason))
    return Effect(**found, status="ok")


def figures_of(
    counts: Counts,
    table: pd.DataFrame,
    segments: pd.DataFrame,
    training: Training,
    headline: str = "second_stage",
) -> Figures:
    """From a fit's `table` of predictions. Raises NotEstimable if the arms do not overlap."""
    fits = {name: Predictions.of(table, name) for name in ("raw", "calibrated", "second_stage")}
    final = fits[headline]
    try:
        # This is judged by the best propensity there is, since a weak one would hide a lack of overlap.
        overlap.require_overlap(fits["second_stage"])
    except NotEstimable as reason:
        leaks = f"{LEAKED_WORDS}{', '.join(training.leaking_words)}."
        raise NotEstimable(f"{reason}{leaks if training.leaking_words else ''}") from None
    found = estimators.aipw(final)
    others = {
        "naive": estimators.naive(final),
        "q_only": estimators.q_only(fits["raw"]),
        "ipw": estimators.ipw(fits["raw"]),
        "aipw": estimators.aipw(fits["raw"]),
        "ipw_calibrated": estimators.ipw(fits["calibrated"]),
        "aipw_calibrated": estimators.aipw(fits["calibrated"]),
        "att": estimators.att(final),
        "atc": estimators.atc(final),
        "overlap_weighted": estimators.overlap_weighted(final),
    }
    gain = others["atc"].estimate if counts.contrast == "polarity" else -others["att"].estimate
    return Figures(
        naive=others["naive"].estimate,
        estimate=found.estimate,
        std_error=found.std_error,
        ci_low=found.ci_low,
        ci_high=found.ci_high,
        p_value=found.p_value,
        stars_at_stake=None if counts.affected is None else counts.affected * gain,
        segments=segment_effects(final, segments),
        estimators=others,
        sensitivity=sensitivity(final),
        spread=overlap.spread(final),
        calibration={name: calibration(fit) for name, fit in fits.items()},
        alphas=_alphas(table, training, headline),
        diagnostics={**_diagnostics(final), "temperature": training.temperature},
        training=training.curves,
    )


def _alphas(table: pd.DataFrame, training: Training, headline: str) -> list[AlphaFit]:
    tried = []
    # In a cohort of several blocks, only the first is fitted at every alpha.
    if (others := table["fit"].str.contains("@", regex=False)).any():
        table = table[table["unit"].isin(table["unit"][others])]
    for alpha, loss in training.alphas:
        chosen = alpha == training.alpha
        found = estimators.aipw(Predictions.of(table, headline if chosen else f"{headline}@{alpha}"))
        tried.append(AlphaFit(alpha, loss, found.estimate, found.ci_low, found.ci_high, chosen))
    return tried


def _diagnostics(fit: Predictions) -> dict[str, float]:
    return {
        "clusters": float(fit.cluster.max() + 1),
        "overlap": overlap.overlap(fit),
        "relative_overlap": overlap.relative_overlap(fit),
        "effective_treated": overlap.effective_size(fit, 1),
        "effective_control": overlap.effective_size(fit, 0),
        "treatment_accuracy": float(np.mean((fit.unbounded > 0.5) == fit.treatment)),
        "outcome_rmse": float(np.sqrt(np.mean(fit.residual**2))),
        "outcome_sd": float(fit.outcome.std()),
    }


def ranked(effects: list[Effect]) -> list[Effect]:
    """Most stars at stake first, whichever their sign; what could not be estimated comes last."""
    return sorted(effects, key=lambda effect: (effect.status != "ok", -abs(effect.stars_at_stake or 0)))
