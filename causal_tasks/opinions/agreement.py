"""Runs each other method, and pairs its result with the main model's estimate of the same estimand."""

import warnings
from collections.abc import Callable
from dataclasses import fields, replace

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from threadpoolctl import threadpool_limits

from causal_tasks.effects import estimators
from causal_tasks.effects.estimators import Predictions
from causal_tasks.errors import NotEstimable
from causal_tasks.models.data import Sample
from causal_tasks.opinions.features import Features
from causal_tasks.opinions.lassos import double_selection, outcome_adaptive
from causal_tasks.opinions.matching import match_texts
from causal_tasks.results.effect import Estimate
from causal_tasks.results.opinions import NOTHING_TO_ADJUST, Opinion

MIN_ARM = 30


def second_opinions(sample: Sample, fit: Predictions, seed: int = 0) -> dict[str, Opinion]:
    """`fit` holds the headline's predictions for the units of `sample`. No method learns from them."""
    features = Features.of(sample)

    def selection() -> Opinion:
        found, selected = double_selection(features, fit)
        return replace(_opinion("overlap_weighted", found, fit), selected=selected)

    def adaptive() -> Opinion:
        found, selected = outcome_adaptive(features, sample, fit)
        return replace(_opinion("ate", found, fit), selected=selected)

    def matching() -> Opinion:
        made = match_texts(features, sample, fit, seed)
        opinion = _opinion("att", made.found, among(fit, made.matched))
        share = float(made.matched[fit.treatment == 1].mean())
        return replace(opinion, matched_share=share, balance=made.balance, pairs=made.pairs)

    def attempt(estimand: str, method: Callable[[], Opinion]) -> Opinion:
        if not features.names:
            return Opinion(estimand, NOTHING_TO_ADJUST)
        if min(fit.treatment.sum(), (1 - fit.treatment).sum()) < MIN_ARM:
            return Opinion(estimand, f"One group has fewer than {MIN_ARM} of the units that were drawn.")
        try:
            return method()
        except NotEstimable as reason:
            return Opinion(estimand, str(reason))
        except (ValueError, FloatingPointError) as error:
            return Opinion(estimand, f"It could not be fitted to these units: {error}")

    with threadpool_limits(1), warnings.catch_warnings(), np.errstate(divide="raise", invalid="raise"):
        # These warnings are harmless: the lasso drops one of two collinear words, and rough topics will do.
        warnings.simplefilter("ignore", ConvergenceWarning)
        return {
            "double_selection": attempt("overlap_weighted", selection),
            "outcome_adaptive_lasso": attempt("ate", adaptive),
            "text_matching": attempt("att", matching),
        }


def among(fit: Predictions, units: np.ndarray) -> Predictions:
    return Predictions(*(getattr(fit, each.name)[units] for each in fields(fit)))


def _opinion(estimand: str, found: Estimate, fit: Predictions) -> Opinion:
    averages = {"overlap_weighted": estimators.overlap_weighted, "ate": estimators.aipw}
    headline = averages.get(estimand, estimators.att)(fit)
    own = (found.estimate, found.std_error, found.ci_low, found.ci_high)
    figures = (*own, headline.estimate, headline.std_error)
    if not np.isfinite(np.array(figures, dtype=float)).all():
        raise NotEstimable("What it adjusts for leaves nothing to compare.")
    return Opinion(estimand, None, len(fit.outcome), *figures)
