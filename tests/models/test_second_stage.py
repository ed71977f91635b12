import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from causal_tasks.models import second_stage
from causal_tasks.models.data import Bags, Sample
from causal_tasks.models.logistic import out_of_fold_logits


@pytest.mark.parametrize(("strength", "base"), [(1, 0), (1, -4), (100, 0)], ids=["even", "rare", "separable"])
def test_all_folds_at_once_equal_scikit_learn_fold_by_fold(strength, base):
    random = np.random.default_rng(0)
    features = np.column_stack([np.full(1500, 10), random.normal(size=(1500, 6))])
    target, fold = random.random(1500) < expit(base + strength * features[:, 1]), np.arange(1500) % 5
    found = out_of_fold_logits(features, target.astype(float), fold)
    for own in range(5):
        model = LogisticRegression(solver="newton-cholesky", fit_intercept=False, tol=1e-9)
        expected = model.fit(features[fold != own], target[fold != own]).predict_proba(features[fold == own])
        assert expit(found[fold == own]) == pytest.approx(expected[:, 1], abs=0.005)


def test_trees_that_see_a_share_of_the_controls_still_give_the_true_propensity(monkeypatch):
    monkeypatch.setattr(second_stage, "MAX_TREE_UNITS", 3_000)
    # With only trees in the blend, the smooth learner cannot cover for them.
    monkeypatch.setattr(second_stage, "_blend", lambda candidates, loss: candidates[-1])
    random, count = np.random.default_rng(0), 20_000
    x = random.normal(size=count)
    treatment = random.random(count) < np.where(x > 0.5, 0.2, 0.02)
    units = pd.DataFrame({"treatment": treatment, "outcome": x, "fold": np.arange(count) % 5})
    bags = Bags(
        np.arange(count + 1), np.zeros(count, int), pd.Series([""]), sparse.csr_array((1, 0)), np.empty(0),
        np.zeros(1),
    )  # fmt: skip
    chance = expit(second_stage.fit_second_stage(Sample(units, units[[]], bags), [], x[:, None]).logit)
    assert [chance[x > 0.5].mean(), chance[x < 0.5].mean()] == pytest.approx([0.2, 0.02], rel=0.15)
