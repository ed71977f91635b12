"""A cohort from a user's own table, which already holds the treatment and the outcome."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from causal_tasks.cohorts.cohort import Draft
from causal_tasks.cohorts.folds import content_keys
from causal_tasks.errors import InputError
from causal_tasks.ingest.names import find_column
from causal_tasks.ingest.values import typed
from causal_tasks.results.effect import Step
from causal_tasks.text.corpus import Corpus, build_documents

_SPELLINGS = [
    ("false", "true"),
    ("no", "yes"),
    ("n", "y"),
    ("f", "t"),
    ("control", "treated"),
    ("control", "treatment"),
    ("untreated", "treated"),
    ("negative", "positive"),
]


@dataclass(frozen=True)
class Roles:
    """The table's columns, by the part that each plays."""

    treatment: str
    outcome: str
    text: str | None = None
    covariates: tuple[str, ...] = ()
    segments: tuple[str, ...] = ()
    cluster: str | None = None


def draft_from_table(frame: pd.DataFrame, roles: Roles) -> tuple[Draft, Corpus]:
    def column(name: str) -> pd.Series:
        return frame[find_column(frame, name)].reset_index(drop=True)

    _require_distinct(frame, roles)
    blank = pd.Series(None, index=range(len(frame)), dtype="str")
    table = pd.DataFrame(
        {
            "entity": column(roles.cluster).astype("str").str.strip().replace("", None)
            if roles.cluster
            else blank,
            "text": (column(roles.text).astype("str") if roles.text else blank).fillna(""),
            # A segment's effect is only right if the segment is adjusted for.
            **{f"field:{name}": typed(column(name)) for name in roles.covariates + roles.segments},
            "outcome": _numeric(column(roles.outcome), "outcome"),
            "treatment": _binary(column(roles.treatment)),
        }
    ).dropna(subset=["outcome", "treatment"])
    if table["outcome"].nunique() < 2:
        raise InputError(
            f"The outcome '{roles.outcome}' does not vary in the usable rows. Name one that does."
        )
    # Order and keys come from the content, so that neither the rows' order nor the arms' names matter.
    table = table.sort_values(list(table.columns), ignore_index=True)
    keys = content_keys(table.drop(columns=["outcome", "treatment"]))
    corpus = build_documents(table["text"])
    draft = Draft(
        units=table[["entity", "outcome"]].assign(treatment=table["treatment"].astype("int8"), key=keys),
        covariates=table.filter(regex="^field:"),
        segments=pd.DataFrame({name: table[f"field:{name}"] for name in roles.segments}, index=table.index),
        members=corpus.clauses,
        steps=[Step("all rows", len(frame)), Step("with a treatment and an outcome", len(table))],
        affected=None,
        arms=("rows are controls", "rows are treated"),
        remedy="Add rows.",
    )
    return draft, corpus


def _require_distinct(frame: pd.DataFrame, roles: Roles) -> None:
    taken = {find_column(frame, roles.treatment): "treatment"}
    others = [roles.outcome, *roles.covariates, *roles.segments, *([roles.text] if roles.text else [])]
    for place, name in enumerate(others):
        if (found := find_column(frame, name)) in taken:
            raise InputError(f"'{name}' is the {taken[found]}, so it cannot play another part. Name it once.")
        if place == 0:
            taken[found] = "outcome"


def _numeric(column: pd.Series, role: str) -> pd.Series:
    """Numbers as they are, and a pair of words such as no and yes as 0 and 1."""
    values = typed(column)
    if pd.api.types.is_numeric_dtype(values):
        return values.astype(float).replace([np.inf, -np.inf], np.nan)
    words = values.str.lower()
    for no, yes in _SPELLINGS:
        if words.dropna().isin([no, yes]).all():
            return words.map({no: 0.0, yes: 1.0}).astype(float)
    odd = values[pd.to_numeric(values, errors="coerce").isna()].dropna().unique()[:3]
    raise InputError(
        f"The {role} '{column.name}' holds {', '.join(repr(value[:40]) for value in odd)}. "
        f"Recode it as {'0 and 1' if role == 'treatment' else 'numbers'}, or as no and yes."
    )


def _binary(column: pd.Series) -> pd.Series:
    values = _numeric(column, "treatment")
    if len(odd := values[values.notna() & ~values.isin([0, 1])]):
        raise InputError(f"The treatment '{column.name}' holds {odd.iloc[0]:g}. Recode it as 0 and 1.")
    return values
