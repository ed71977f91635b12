"""Words in X that give the treatment away."""

import numpy as np
from scipy.stats import norm
from sklearn.linear_model import LogisticRegression

from causal_tasks.models.data import Sample, Scores

# Among the units that hold a word, one arm must be this many times rarer than expected.
RARITY = 5.0
MOST_WORDS = 8


def leaking_words(sample: Sample, scores: Scores) -> tuple[list[str], float]:
    """Words that foretell the arm beyond their bearing on the outcome, and the share of units with one.

    A confounder moves the expected outcome too, and that accounts for its pull on the treatment. A missed
    keyword, or a word that only ever follows the aspect, has no such excuse.
    """
    bags, treatment = sample.bags, sample.treatment
    if bags is None:
        return [], 0.0
    outcomes = np.column_stack([scores.outcome_if_treated, scores.outcome_if_untreated])
    outcomes = (outcomes - outcomes.mean(0)) / sample.outcome.std()
    expected = LogisticRegression(C=100).fit(outcomes, treatment).predict_proba(outcomes)[:, 1]
    present = bags.counts[:, : len(bags.words)]
    present.data[:] = 1
    holders, treated, expected_count, variance = (
        present.T @ np.column_stack([np.ones_like(expected), treatment, expected, expected * (1 - expected)])
    ).T
    surprise = np.abs(treated - expected_count) / np.sqrt(variance + 1)
    lopsided = (treated * RARITY < expected_count) | ((holders - treated) * RARITY < holders - expected_count)
    leaks = np.flatnonzero(lopsided & (surprise > norm.isf(0.005 / max(len(holders), 1))))
    strongest = leaks[np.argsort(-surprise[leaks], kind="stable")][:MOST_WORDS]
    return [str(word) for word in bags.words[strongest]], float(np.mean(present[:, leaks].sum(1) > 0))
