from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.special import expit

from causal_tasks.models.calibration import fit_temperature
from causal_tasks.models.data import Bags, Sample
from causal_tasks.models.frozen.network import MAX_ROUNDS, fit_frozen


@pytest.fixture(scope="module")
def planted():
    """Bags of noise. Half hold one telling vector, and one dimension is constant."""
    random = np.random.default_rng(0)
    sizes = random.integers(0, 20, 1500)
    offsets = np.r_[0, sizes.cumsum()]
    hidden = (random.random(1500) < 0.5) & (sizes > 0)
    vectors = random.normal(0, 0.1, (offsets[-1], 24))
    vectors[offsets[:-1][hidden], 0] += 0.7
    vectors[:, 1] = 0.3
    treatment = (random.random(1500) < np.where(hidden, 0.1, 0.9)).astype(int)
    outcome = treatment - hidden + random.normal(0, 0.3, 1500)
    units = pd.DataFrame({"fold": np.arange(1500) % 5, "treatment": treatment, "outcome": outcome})
    count = len(vectors)
    bags = Bags(
        offsets, np.arange(count), pd.Series([""] * count), sparse.csr_array((count, 0)), np.empty(0),
        np.zeros(count), vectors.astype(np.float16),
    )  # fmt: skip
    return Sample(units, units[[]], bags), hidden


def test_one_telling_sentence_is_found_among_many(planted):
    sample, hidden = planted
    fit = fit_frozen(sample, 0.5, 0)
    assert np.mean((fit.scores.logit < 0) == hidden) > 0.97
    assert np.mean(fit.scores.outcome_if_treated - fit.scores.outcome_if_untreated) == pytest.approx(
        1, abs=0.15
    )


def test_units_are_scored_by_a_fold_that_never_learned_from_them(planted):
    sample, _ = planted
    noise = sample.units.assign(treatment=np.random.default_rng(1).integers(2, size=1500))
    fit = fit_frozen(replace(sample, units=noise.assign(outcome=noise["outcome"].to_numpy()[::-1])), 0.5, 0)
    assert np.mean((fit.scores.logit > 0) == noise["treatment"]) < 0.54
    assert len(fit.curves["validation_loss"]) < MAX_ROUNDS / 2


def test_the_temperature_undoes_overconfidence():
    random = np.random.default_rng(0)
    logit = random.normal(size=20_000)
    assert fit_temperature(3 * logit, random.random(20_000) < expit(logit)) == pytest.approx(3, rel=0.05)
