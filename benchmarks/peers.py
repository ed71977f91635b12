"""What else an analyst could use on a table of text, treatment and outcome."""

import warnings
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression, LogisticRegressionCV, Ridge, RidgeCV
from sklearn.model_selection import GridSearchCV

from causal_tasks.results.effect import Estimate


class _ByRow(BaseEstimator):
    """DoubleML takes dense data only, so it is given row numbers, and this looks the features up."""

    def __init__(self, make: Any, features: Any) -> None:
        self.make, self.features = make, features

    def __sklearn_clone__(self) -> Any:
        return type(self)(self.make, self.features)

    def _rows(self, x: np.ndarray) -> Any:
        return self.features[x[:, 0].astype(int)]

    def fit(self, x: np.ndarray, y: np.ndarray) -> Any:
        self.fitted_, self.classes_ = self.make().fit(self._rows(x), y), np.array([0, 1])
        return self

    def predict(self, x: np.ndarray) -> np.ndarray:
        return self.fitted_.predict(self._rows(x))


class _Regressor(RegressorMixin, _ByRow):
    pass


class _Classifier(ClassifierMixin, _ByRow):
    def predict_proba(self, x: np.ndarray) -> np.ndarray:
        return self.fitted_.predict_proba(self._rows(x))


def _doubleml(features: Any, table: pd.DataFrame, regressor: Any, classifier: Any) -> Estimate:
    from doubleml import DoubleMLData, DoubleMLIRM
    from doubleml.utils import PSProcessorConfig

    data = DoubleMLData(
        table[["outcome", "treatment"]].assign(row=np.arange(len(table))), "outcome", "treatment", ["row"]
    )
    np.random.seed(0)
    model = DoubleMLIRM(
        data,
        _Regressor(regressor, features),
        _Classifier(classifier, features),
        ps_processor_config=PSProcessorConfig(clipping_threshold=0.02),
    )
    with warnings.catch_warnings(action="ignore"):
        low, high = model.fit().confint().iloc[0]
    return Estimate(float(model.coef[0]), float(model.se[0]), float(low), float(high))


def doubleml_tfidf(table: pd.DataFrame) -> Estimate:
    """Words and pairs, with each penalty chosen by cross-validation on the draw."""
    features = TfidfVectorizer(ngram_range=(1, 2), min_df=5, sublinear_tf=True).fit_transform(table["text"])
    control = (table["treatment"] == 0).to_numpy()
    ridge = GridSearchCV(Ridge(solver="sparse_cg", tol=1e-2), {"alpha": [0.3, 3, 30]}, cv=3)
    logistic = GridSearchCV(LogisticRegression(tol=1e-3), {"C": [0.3, 3, 30]}, cv=3, scoring="neg_log_loss")
    ridge = ridge.fit(features[control], table["outcome"][control]).best_estimator_
    logistic = logistic.fit(features, table["treatment"]).best_estimator_
    return _doubleml(
        features,
        table,
        lambda: Ridge(**ridge.get_params()),
        lambda: LogisticRegression(**logistic.get_params()),
    )


def doubleml_embeddings(table: pd.DataFrame, means: np.ndarray) -> Estimate:
    """Each unit's mean sentence vector, with each penalty chosen by cross-validation on the draw."""
    features = (means - means.mean(0)) / means.std()
    with warnings.catch_warnings(action="ignore"):
        search = LogisticRegressionCV(Cs=np.logspace(-4, 0, 5), cv=3, scoring="neg_log_loss", tol=1e-3)
        strength = float(np.ravel(search.fit(features, table["treatment"]).C_)[0])
    return _doubleml(
        features,
        table,
        lambda: RidgeCV(np.logspace(0, 5, 6)),
        lambda: LogisticRegression(C=strength, tol=1e-3),
    )


def causalnlp(table: pd.DataFrame) -> Estimate:
    """Its T-learner. The default `min_df` of 5% would drop rare telling words, so it is lowered."""
    from causalnlp import CausalInferenceModel
    from lightgbm import LGBMRegressor

    pd.DataFrame.applymap = pd.DataFrame.map  # It was written for pandas 2.
    with warnings.catch_warnings(action="ignore"):
        model = CausalInferenceModel(
            table[["text", "treatment", "outcome"]].astype({"text": object, "treatment": int}),
            text_col="text",
            min_df=0.01,
            learner=LGBMRegressor(verbose=-1),
            verbose=0,
        )
        return Estimate(float(model.fit().estimate_ate()["ate"]))
