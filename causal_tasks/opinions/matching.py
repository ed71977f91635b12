"""Text matching, after Roberts, Stewart and Nielsen (2020): on topics and on the chance of treatment."""

import textwrap
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.decomposition import NMF
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS, TfidfTransformer
from sklearn.linear_model import Ridge

from causal_tasks.effects.estimators import Predictions, interval
from causal_tasks.errors import NotEstimable
from causal_tasks.models.data import Bags, Sample
from causal_tasks.opinions.features import Features, standardised
from causal_tasks.results.effect import Estimate
from causal_tasks.results.opinions import Balance, Pair

TOPICS = 8
PROJECTION_BINS = 8
TONE_BINS = 3
MIN_MATCHED = 30
MAX_BALANCE_ROWS = 10
MAX_PAIRS = 3
MAX_QUOTE = 160
PAIR_CANDIDATES = 200


@dataclass(frozen=True)
class Matching:
    """`matched` marks the units in a stratum with both arms."""

    found: Estimate
    matched: np.ndarray
    balance: list[Balance]
    pairs: list[Pair]


def match_texts(features: Features, sample: Sample, fit: Predictions, seed: int) -> Matching:
    """The effect on the matched treated, corrected by regression for the gaps left within strata."""
    content = [place for place, word in enumerate(features.spellings) if word not in ENGLISH_STOP_WORDS]
    if sample.bags is None or len(content) < 2 * TOPICS:
        raise NotEstimable("There is too little text to match on.")
    text = sparse.csr_array(TfidfTransformer().fit_transform(features.words[:, content]))
    shares, topics = _topics(text, [features.spellings[place] for place in content], seed)
    projection, treated = _projection(text, features, sample), fit.treatment == 1
    coarse = [
        np.where(shares.any(1), shares.argmax(1), -1),
        _bins(projection, PROJECTION_BINS),
        _bins(sample.bags.tones["mean tone"].to_numpy(), TONE_BINS),
    ]
    stratum = np.unique(np.column_stack(coarse), axis=0, return_inverse=True)[1]
    n_treated, n_control = (np.bincount(stratum, arm)[stratum] for arm in (treated, ~treated))
    matched = (n_treated > 0) & (n_control > 0)
    if (fewest := min((matched & arm).sum() for arm in (treated, ~treated))) < MIN_MATCHED:
        raise NotEstimable(f"Only {fewest} units of one group found a match, and {MIN_MATCHED} are needed.")
    weight = matched * np.where(treated, 1, -n_treated / np.maximum(n_control, 1)) / (matched & treated).sum()

    traits = np.hstack([features.traits, standardised(np.column_stack([shares, projection]))])
    table = pd.DataFrame(np.column_stack([fit.outcome, traits]))
    centres = table[~treated].groupby(stratum[~treated]).mean().reindex(stratum).fillna(0)
    within = (table - centres.to_numpy()).to_numpy()
    slopes = Ridge(10, fit_intercept=False).fit(within[~treated, 1:], within[~treated, 0])
    gaps = within[:, 0] - slopes.predict(within[:, 1:])
    effect = weight @ gaps
    # A control is part of the mean that it is compared with, so its gap is too small and is scaled up.
    errors = np.where(treated, gaps - effect, gaps * np.sqrt(n_control / np.maximum(n_control - 1, 1)))

    names = [*features.names[: features.traits.shape[1]], *topics, "projection on the treatment"]
    before, after = traits[treated].mean(0) - traits[~treated].mean(0), weight @ traits
    widest = np.argsort(-np.maximum(np.abs(before), np.abs(after)), kind="stable")[:MAX_BALANCE_ROWS]
    return Matching(
        interval(effect, weight * errors, fit.cluster),
        matched,
        [Balance(names[each], float(before[each]), float(after[each])) for each in widest],
        _pairs(sample.bags, text, np.where(matched & shares.any(1), stratum, -1), treated),
    )


def _topics(text: sparse.csr_array, words: list[str], seed: int) -> tuple[np.ndarray, list[str]]:
    """(units, topics) shares, and each topic's name."""
    model = NMF(TOPICS, init="nndsvd", max_iter=40, tol=1e-2, random_state=seed % 2**32)
    loads = model.fit_transform(text) * np.linalg.norm(model.components_, axis=1)
    names = [", ".join(words[each] for each in np.argsort(-topic)[:3]) for topic in model.components_]
    return loads / np.maximum(loads.sum(1, keepdims=True), 1e-12), [f"topic: {name}" for name in names]


def _projection(text: sparse.csr_array, features: Features, sample: Sample) -> np.ndarray:
    """Each unit's treatment as the other folds predict it, since a unit's own words would give it away."""
    columns = sparse.hstack([text, 0.3 * features.traits, 0.5 * features.levels], format="csr")
    projection = np.zeros(text.shape[0])
    for learn, predict in sample.splits():
        model = Ridge(10, solver="lsqr", tol=1e-3).fit(columns[learn], sample.treatment[learn])
        projection[predict] = model.predict(columns[predict])
    return projection


def _bins(values: np.ndarray, count: int) -> np.ndarray:
    return np.digitize(values, np.quantile(values, np.arange(1, count) / count))


def _pairs(bags: Bags, text: sparse.csr_array, stratum: np.ndarray, treated: np.ndarray) -> list[Pair]:
    """An example from each of the largest strata: its first treated unit and the most similar control."""
    pairs = []
    for each in pd.Series(stratum[treated & (stratum >= 0)]).value_counts().index[:MAX_PAIRS]:
        one = np.flatnonzero((stratum == each) & treated)[0]
        others = np.flatnonzero((stratum == each) & ~treated)[:PAIR_CANDIDATES]
        if len(others):
            other = others[(text[others] @ text[[one]].T).toarray().argmax()]
            pairs.append(Pair(_quote(bags, one), _quote(bags, other)))
    return pairs


def _quote(bags: Bags, unit: int) -> str:
    clauses = bags.texts.iloc[bags.rows[bags.offsets[unit] : bags.offsets[unit + 1]][:MAX_QUOTE]]
    return textwrap.shorten(" / ".join(clauses), MAX_QUOTE, placeholder="...")
