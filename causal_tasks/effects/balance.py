"""Whether weighting leaves the arms alike."""

from dataclasses import dataclass, replace

import pandas as pd
from scipy.special import ndtri

from causal_tasks.effects.estimators import Predictions, ipw, naive

MOST_LEVELS = 10


@dataclass(frozen=True)
class Imbalance:
    """Gaps between the arms in standard deviations. `beyond_noise` is the part that chance cannot explain."""

    trait: str
    before: float
    after: float
    beyond_noise: float


def worst_imbalance(fit: Predictions, traits: pd.DataFrame) -> Imbalance | None:
    columns = {}
    for name, column in traits.items():
        label = str(name).removeprefix("field:")
        if pd.api.types.is_numeric_dtype(column):
            columns[label] = column.fillna(column.median()).to_numpy(float)
        else:
            for level in column.value_counts().index[:MOST_LEVELS]:
                columns[f"{label} = {level}"] = (column == level).to_numpy(float)
    varying = {name: values for name, values in columns.items() if values.std() > 1e-12}
    found = []
    for name, values in varying.items():
        as_outcome = replace(fit, outcome=values / values.std())
        after = ipw(as_outcome)
        noise = ndtri(1 - 0.025 / len(varying)) * (after.std_error or 0)
        found.append(
            Imbalance(name, abs(naive(as_outcome).estimate), abs(after.estimate), abs(after.estimate) - noise)
        )
    return max(found, key=lambda each: (max(each.beyond_noise, 0), each.after), default=None)
