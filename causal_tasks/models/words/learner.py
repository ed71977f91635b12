"""The `words` model: linear learners over TF-IDF, which need no download.

Every fold and head is one column of the same sparse products, so the text is read once for all.
"""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import logit
from sklearn.feature_extraction.text import TfidfTransformer

from causal_tasks.models import covariates
from causal_tasks.models.data import FOLDS, Sample, Scores

MIN_TERM_UNITS = 3
# Covariates are scaled against a TF-IDF row of length one. That sets how much the penalty shrinks them.
NUMBER_SCALE = 0.1
LEVEL_SCALE = 0.3
PENALTY = 2.0
STEPS = 15
# A term counts as telling by how far its association, in standard errors, exceeds this.
NOISE_LEVEL = 3.0


@dataclass(frozen=True)
class WordsFit:
    """`contributions` is (3, terms): each term's total contribution to g, Q0 and Q1 over the units.

    `peaks` is (units, 6): for each head, the scores of the clauses that most raise and most lower it.
    `by_head` and `vocabulary` are what `score_words` reads. The first also has `from_covariates`, (3, units),
    which is what a unit's covariates add to its scores beyond the average unit's.
    """

    scores: Scores
    contributions: np.ndarray
    peaks: np.ndarray
    by_head: dict[str, np.ndarray] = field(default_factory=dict)
    vocabulary: dict[str, np.ndarray] = field(default_factory=dict)


def fit_words(sample: Sample) -> WordsFit:
    treatment, bags = sample.treatment, sample.bags
    # Columns run over heads, then folds: g for all units, Q0 for the controls and Q1 for the treated.
    learns = sample.fold[:, None] != np.arange(FOLDS)
    mask = np.hstack([learns * arm[:, None] for arm in (np.ones_like(treatment), 1 - treatment, treatment)])
    targets = np.repeat(np.column_stack([treatment, sample.outcome, sample.outcome]), FOLDS, axis=1)
    means = (mask * targets).sum(0) / mask.sum(0)
    mask, centred = mask.astype(np.float32), (mask * (targets - means)).astype(np.float32)
    own = sample.fold[:, None] + FOLDS * np.arange(3)

    counts, kept = _counts(sample)
    idf = TfidfTransformer().fit(counts).idf_ if len(kept) else np.empty(0, dtype=np.float32)
    features = _features(sample, _tfidf(counts, idf))
    weights, offsets = _ridge(features, centred, mask)
    outputs = np.take_along_axis(features @ weights + offsets + means, own, axis=1)
    # One Newton step from the base rate takes a linear probability to log-odds.
    share = means[sample.fold]
    scores = Scores(logit(share) + (outputs[:, 0] - share) / (share * (1 - share)), *outputs[:, 1:].T)
    if bags is None:
        return WordsFit(scores, np.empty((3, 0)), np.empty((len(treatment), 0)))

    contributions = np.zeros((3, bags.terms.shape[1]))
    held = features.T @ np.tile(~learns, 3).astype(np.float32)
    contributions[:, kept] = (weights * held)[: len(kept)].reshape(-1, 3, FOLDS).sum(2).T
    by_clause = bags.terms[:, kept] @ _telling(counts, centred, mask)
    by_member = np.take_along_axis(by_clause[bags.rows], np.repeat(own, bags.sizes, axis=0), axis=1)
    peaks = np.hstack([bags.reduce(way, by_member) for way in (np.maximum, np.minimum)])

    added = features[:, len(kept) :] @ weights[len(kept) :]
    base = means[:FOLDS]
    slope = np.concatenate([1 / (base * (1 - base)), np.ones(2 * FOLDS)])
    intercepts = (offsets + added.mean(0)) * slope + np.concatenate([logit(base), means[FOLDS:]])
    by_head = {
        "coefficients": (weights[: len(kept)] * slope).T.reshape(3, FOLDS, len(kept)).astype(np.float32),
        "intercepts": intercepts.reshape(3, FOLDS),
        "from_covariates": np.take_along_axis((added - added.mean(0)) * slope, own, axis=1).T,
    }
    return WordsFit(scores, contributions, np.arcsinh(peaks), by_head, {"terms": kept, "idf": idf})


def with_levels_scored(sample: Sample) -> pd.DataFrame:
    """The covariates, with what their levels say of the treatment and the outcome, out of fold.

    A part of the sample has too few units of a rare level to adjust for it. These carry what the whole knows.
    """
    if not covariates.levels(sample.covariates).shape[1]:
        return sample.covariates
    scores = fit_words(sample).scores
    expected = (scores.outcome_if_treated + scores.outcome_if_untreated) / 2
    return sample.covariates.assign(
        **{"odds of treatment by covariates": scores.logit, "expected outcome by covariates": expected}
    )


def score_words(weights: dict[str, np.ndarray], counts: sparse.csr_array) -> np.ndarray:
    """(folds, units, 3) from counts of the stored terms, with covariates at their average.

    The last axis is the logit, and the outcome if untreated and if treated.
    """
    coefficients = weights["coefficients"].reshape(3 * FOLDS, len(weights["idf"]))
    outputs = (_tfidf(counts, weights["idf"]) @ coefficients.T).reshape(-1, 3, FOLDS) + weights["intercepts"]
    return outputs.transpose(2, 0, 1)


def _tfidf(counts: sparse.csr_array, idf: np.ndarray) -> sparse.csr_array:
    transformer = TfidfTransformer(sublinear_tf=True)
    transformer.idf_ = idf
    return transformer.transform(counts) if len(idf) else counts


def _counts(sample: Sample) -> tuple[sparse.csr_array, np.ndarray]:
    """(units, kept terms) counts, and which terms those are."""
    if sample.bags is None:
        return sparse.csr_array((len(sample.units), 0), dtype=np.float32), np.empty(0, dtype=int)
    counts = sample.bags.counts
    kept = np.flatnonzero(np.bincount(counts.indices, minlength=counts.shape[1]) >= MIN_TERM_UNITS)
    return counts[:, kept], kept


def _features(sample: Sample, text: sparse.csr_array) -> sparse.csr_array:
    numbers = covariates.numbers(sample.covariates)
    blocks = [
        text,
        sparse.csr_array((numbers - numbers.mean(0)) / numbers.std(0) * NUMBER_SCALE, dtype=np.float32),
        covariates.levels(sample.covariates) * np.float32(LEVEL_SCALE),
    ]
    return sparse.csr_array(sparse.hstack(blocks, format="csr"))


def _ridge(
    features: sparse.csr_array, centred: np.ndarray, mask: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Weights and intercepts for each column of targets on its own rows, by conjugate gradients."""
    count = mask.sum(0)
    residual = features.T @ centred
    weights, direction, size = np.zeros_like(residual), residual.copy(), np.square(residual).sum(0)
    for _ in range(STEPS):
        fitted = mask * (features @ direction)
        pushed = features.T @ (fitted - mask * (fitted.sum(0) / count)) + PENALTY * direction
        step = size / np.maximum(np.einsum("ij,ij->j", direction, pushed), 1e-30)
        weights += step * direction
        residual -= step * pushed
        size, before = np.einsum("ij,ij->j", residual, residual), size
        direction = residual + size / np.maximum(before, 1e-30) * direction
    return weights, -(mask * (features @ weights)).sum(0) / count


def _telling(counts: sparse.csr_array, centred: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """Each term's association with each target, less what chance gives.

    A ridge spreads its weight over a unit's whole text, and one telling sentence drowns. Summed within a
    clause, these scores pick it out.
    """
    present = sparse.csr_array((np.ones_like(counts.data), counts.indices, counts.indptr), shape=counts.shape)
    count, spread = mask.sum(0), np.sqrt(np.square(centred).sum(0) / mask.sum(0))
    holders = present.T @ mask
    score = (present.T @ centred) / np.maximum(spread * np.sqrt(holders * (1 - holders / count) + 1), 1e-12)
    return np.sign(score) * np.maximum(np.abs(score) - NOISE_LEVEL, 0)
