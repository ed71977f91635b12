"""From a sample to the table of out-of-fold predictions. Nothing is stored, so refits can call it too."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from causal_tasks.models.alpha import choose_alpha, held_out_loss
from causal_tasks.models.averages import fit_averages
from causal_tasks.models.calibration import calibrate
from causal_tasks.models.covariates import has_rare_levels
from causal_tasks.models.data import FirstStage, Sample, Scores, prediction_table
from causal_tasks.models.leakage import leaking_words
from causal_tasks.models.second_stage import fit_second_stage
from causal_tasks.models.words.learner import fit_words
from causal_tasks.results.stages import Training

Network = Callable[[Sample, float], FirstStage]


@dataclass(frozen=True)
class Fit:
    """`predictions` holds the fits raw, calibrated and second_stage, and the last two for other alphas.

    `traits` are what the arms should be balanced on, and `weights` serve explanations and scoring.
    """

    predictions: pd.DataFrame
    traits: pd.DataFrame
    weights: dict[str, np.ndarray]
    training: Training


def fit(sample: Sample, network: Network | None, alpha: float | str = 0.5) -> Fit:
    """`network` trains the first stage at one alpha. With no network or no text, the linear learner does."""
    chosen, tried = choose_alpha(sample, network, alpha) if network and sample.bags else (0.0, {})
    # The arm with the higher mean is fitted as the treated one, so that swapping the arms mirrors the fit.
    swap = bool(sample.outcome[sample.treatment == 1].mean() < sample.outcome[sample.treatment == 0].mean())
    upright = replace(sample, units=sample.units.assign(treatment=sample.treatment != swap))
    # These learners take many tiny steps, and waking a second thread for each costs more than it saves.
    with threadpool_limits(1):
        averages = [fit_averages(upright)] if sample.bags and sample.bags.vectors is not None else []
        words = fit_words(upright)
        summaries = np.hstack([words.peaks, *averages])
        # Where the second stage sees every feature itself, a first stage would only add noise.
        beside = [words.scores] if sample.bags or has_rare_levels(sample.covariates) else []

        def second_stage(*neural: FirstStage) -> Scores:
            earlier = [*(each.scores.mirrored(swap) for each in neural), *beside]
            return fit_second_stage(upright, earlier, summaries).mirrored(swap)

        by_head = {"contributions": words.contributions, **words.by_head}
        weights = {name: _mirrored(value) if swap else value for name, value in by_head.items()}
        first = tried.get(chosen) or FirstStage(words.scores.mirrored(swap), weights | words.vocabulary)
        calibrated, temperature = calibrate(sample, first.scores)
        final = second_stage(first) if tried else second_stage()
        fits = {"raw": first.scores, "calibrated": calibrated, "second_stage": final}
        for other in sorted(tried.keys() - {chosen}):
            fits[f"calibrated@{other}"] = calibrate(sample, tried[other].scores)[0]
            fits[f"second_stage@{other}"] = second_stage(tried[other])
        leaks, share = leaking_words(sample, final)

    losses = [(each, held_out_loss(sample, stage.scores)) for each, stage in sorted(tried.items())]
    training = Training(temperature, first.curves, chosen if tried else None, losses, leaks, share)
    traits = pd.concat([sample.covariates, sample.bags.tones], axis=1) if sample.bags else sample.covariates
    traits = traits.assign(
        **{"expected outcome": (final.outcome_if_treated + final.outcome_if_untreated) / 2}
    )
    return Fit(prediction_table(sample, fits), traits, first.weights, training)


def joined(fits: list[Fit], masks: list[np.ndarray]) -> Fit:
    """The fits of these blocks of units as one. Its weights and training are the first block's."""
    if len(fits) == 1:
        return fits[0]
    places = [np.flatnonzero(mask) for mask in masks]
    order = np.argsort(np.concatenate(places))
    tables = [
        each.predictions.assign(unit=own[each.predictions["unit"]])
        for each, own in zip(fits, places, strict=True)
    ]
    weights = dict(fits[0].weights)
    if "from_covariates" in weights:
        weights["from_covariates"] = np.hstack([each.weights["from_covariates"] for each in fits])[:, order]
    return Fit(
        pd.concat(tables).sort_values("unit", kind="stable", ignore_index=True),
        pd.concat([each.traits for each in fits]).iloc[order].reset_index(drop=True),
        weights,
        fits[0].training,
    )


def _mirrored(by_head: np.ndarray) -> np.ndarray:
    """Values for g, Q0 and Q1, with the arms' names exchanged."""
    return np.stack([-by_head[0], by_head[2], by_head[1]])
