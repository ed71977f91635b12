"""Copied into each logged model, and run by MLflow when it loads one. Nothing is pickled."""

from pathlib import Path
from typing import Any

import pandas as pd
from mlflow.models import set_model
from mlflow.pyfunc.model import PythonModel, PythonModelContext

from causal_tasks.scoring.scorer import Scorer


class AspectModel(PythonModel):
    def load_context(self, context: PythonModelContext) -> None:
        self.scorer = Scorer(Path(context.artifacts["scorer"]))

    def predict(
        self, context: PythonModelContext, model_input: pd.DataFrame, params: dict[str, Any] | None = None
    ) -> pd.DataFrame:
        return self.scorer.predict(model_input["text"])


set_model(AspectModel())
