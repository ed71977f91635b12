"""What a check may look at."""

from dataclasses import dataclass

import pandas as pd

from causal_tasks.effects.estimators import Predictions
from causal_tasks.results.audit import Audit
from causal_tasks.results.effect import Effect
from causal_tasks.results.stages import Training


@dataclass(frozen=True)
class Evidence:
    """One estimated `effect`, with the headline `fit` behind it and the `traits` that its arms should share.

    `tested` counts the study's estimated effects.
    """

    effect: Effect
    fit: Predictions
    traits: pd.DataFrame
    training: Training
    tested: int = 1
    audit: Audit | None = None
