"""The covariates that a cohort takes from reviews: the study's fields, and the other aspects."""

import numpy as np
import pandas as pd

from causal_tasks.labels.labelled import Labelled

_TONES = {"positive": 1.0, "negative": -1.0}


def field_values(
    reviews: pd.DataFrame, owner: np.ndarray, units: int, names: tuple[str, ...]
) -> pd.DataFrame:
    """Each unit's value of the named fields: the mean of a number, and the commonest of anything else."""
    owned, index, columns = owner >= 0, pd.RangeIndex(units), {}
    for name in names:
        values = pd.DataFrame({"unit": owner[owned], "value": reviews[f"field:{name}"][owned].array})
        if pd.api.types.is_numeric_dtype(values["value"]):
            columns[name] = values.groupby("unit")["value"].mean().reindex(index)
        else:
            counts = values.groupby(["unit", "value"]).size().sort_values(ascending=False, kind="stable")
            commonest = counts.reset_index().drop_duplicates("unit").set_index("unit")["value"]
            columns[name] = commonest.reindex(index)
    return pd.DataFrame(columns, index=index)


def other_aspects(
    data: Labelled, skip: int | None, clauses: pd.DataFrame, units: int
) -> dict[str, np.ndarray]:
    """For each aspect but `skip`, whether these clauses mention it and their mean tone, which is 0 if not.

    An aspect with the user's own labels takes those of the clauses' reviews instead.
    """
    columns = {}
    for other, aspect in enumerate(data.aspects):
        if other == skip:
            continue
        if aspect.column:
            said = clauses.drop_duplicates("review").merge(data.labels_of(other), on="review")
            said = said[~said["label"].isin(["unknown", "denied"])]
            position, tone = said["position"].to_numpy(), said["label"].map(_TONES).fillna(0).to_numpy(float)
        else:
            said = clauses[data.mentions[clauses.index, other]]
            position, tone = said["position"].to_numpy(), data.tone[said["row"]]
        count = np.bincount(position, minlength=units)
        columns[f"mentions of {aspect.name}"] = (count > 0).astype(float)
        columns[f"tone on {aspect.name}"] = np.bincount(position, tone, units) / np.maximum(count, 1)
    return columns
