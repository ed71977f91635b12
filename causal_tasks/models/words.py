"""The `words` model: linear learners over TF-IDF, which need no download."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.linear_model import LogisticRegression, Ridge

from causal_tasks.models import covariates
from causal_tasks.models.data import Sample, Scores

MIN_TERM_UNITS = 3
# Beside a TF-IDF row of length one, which sets how hard the shared penalty bears on covariates.
NUMBER_SCALE = 0.1
LEVEL_SCALE = 0.3


@dataclass(frozen=True)
class WordsFit:
    """`pull` is (3, terms): each term's total contribution to g, Q0 and Q1 over the units."""

    scores: Scores
    pull: np.ndarray


def fit_words(sample: Sample) -> WordsFit:
    features, kept = _features(sample)
    outputs = np.zeros((3, len(sample.units)))
    pull = np.zeros((3, 0 if sample.bags is None else sample.bags.terms.shape[1]))
    for learn, held in sample.splits():
        learners = [LogisticRegression(C=1.0, tol=1e-3).fit(features[learn], sample.treatment[learn])]
        for arm in (0, 1):
            own = learn & (sample.treatment == arm)
            learners.append(Ridge(2.0, solver="sparse_cg", tol=1e-3).fit(features[own], sample.outcome[own]))
        weights = np.vstack([learner.coef_ for learner in learners])
        outputs[:, held] = weights @ features[held].T + np.vstack([each.intercept_ for each in learners])
        pull[:, kept] += (weights * features[held].sum(0))[:, : len(kept)]
    return WordsFit(Scores(outputs[0], outputs[2], outputs[1]), pull)


def _features(sample: Sample) -> tuple[sparse.csr_array, np.ndarray]:
    numbers = covariates.numbers(sample.covariates)
    blocks = [
        sparse.csr_array((numbers - numbers.mean(0)) / numbers.std(0) * NUMBER_SCALE),
        covariates.levels(sample.covariates) * LEVEL_SCALE,
        sparse.csr_array((len(sample.units), 1)),
    ]
    kept = np.empty(0, dtype=int)
    if sample.bags is not None:
        counts = sample.bags.membership @ sample.bags.terms
        kept = np.flatnonzero(np.bincount(counts.indices, minlength=counts.shape[1]) >= MIN_TERM_UNITS)
        if len(kept):
            blocks.insert(0, TfidfTransformer(sublinear_tf=True).fit_transform(counts[:, kept]))
    return sparse.csr_array(sparse.hstack(blocks, format="csr"), dtype=np.float64), kept
