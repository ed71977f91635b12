import numpy as np
import pandas as pd
import pytest
from scipy.special import expit


def table(units=4000, seed=0, wrong=None):
    """The true g and Q for an effect of 1 + x/2, or one of them made useless."""
    random = np.random.default_rng(seed)
    x = random.uniform(-2, 2, units)
    treatment = (random.random(units) < expit(x)).astype(int)
    return pd.DataFrame(
        {
            "fit": "second_stage",
            "cluster": np.arange(units),
            "treatment": treatment,
            "outcome": x + treatment * (1 + x / 2) + random.normal(size=units),
            "propensity": 0.5 if wrong == "g" else expit(x),
            "outcome_if_treated": 0.0 if wrong == "Q" else 1 + 1.5 * x,
            "outcome_if_untreated": 0.0 if wrong == "Q" else x,
            "x": x,
        }
    )


@pytest.fixture
def predictions():
    return table


@pytest.fixture
def doubleml_on():
    """DoubleML's estimate from our predictions."""
    from doubleml import DoubleMLData, DoubleMLIRM
    from doubleml.utils import DMLDummyClassifier, DMLDummyRegressor

    def fitted(rows, score="ATE"):
        data = DoubleMLData(rows, "outcome", "treatment", ["x"])
        given = {"ml_m": "propensity", "ml_g0": "outcome_if_untreated", "ml_g1": "outcome_if_treated"}
        outside = {"treatment": {key: rows[[name]].to_numpy() for key, name in given.items()}}
        return DoubleMLIRM(data, DMLDummyRegressor(), DMLDummyClassifier(), score=score).fit(
            external_predictions=outside
        )

    return fitted
