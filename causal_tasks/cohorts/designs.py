"""The designs: which units are compared, and what question that answers."""

from dataclasses import dataclass

import duckdb
import numpy as np
import pandas as pd
import pyarrow.compute as pc

from causal_tasks.bundle import query
from causal_tasks.results.effect import Step

MIN_REVIEWS = 5
# The paper asks for 100 tokens, which is about this many words.
MIN_WORDS = 80
_UNIT_COLUMNS = ["unit", "entity", "outcome", "treatment"]


@dataclass(frozen=True)
class Design:
    """`rules` describe the units that pass each of the query's exclusions in turn."""

    units: str
    question: str
    rules: tuple[str, ...]


DESIGNS = {
    "review": Design(
        "reviews",
        "How much does each aspect move one reviewer's rating, with the rest of the review held fixed?",
        ("with readable text", "that mention the aspect", "with a clear label"),
    ),
    "entity": Design(
        "entities",
        "How much does each aspect move an entity's average rating, "
        "with what its other reviewers say held fixed?",
        (
            f"with at least {MIN_REVIEWS} readable reviews",
            "that mention the aspect",
            "whose mentions agree",
            "with a label that is not blank",
        ),
    ),
    "history": Design(
        "entities",
        "How much does each aspect move an entity's later average rating, given how it stood before?",
        (
            f"with at least {MIN_REVIEWS} dated reviews, 2 in each period",
            "that mention the aspect later",
            "whose later mentions agree",
            "with a later label that is not blank",
        ),
    ),
}


@dataclass(frozen=True)
class Selection:
    """`units` has unit (its first review), entity, outcome and treatment, and `covariates` the design's own.

    `owner` gives, for each review, the position of the unit whose text it belongs to, or -1.
    `eligible` has the unit and outcome of all that could have mentioned the aspect.
    """

    units: pd.DataFrame
    covariates: pd.DataFrame
    owner: np.ndarray
    steps: list[Step]
    eligible: pd.DataFrame


def select_units(
    design: str,
    contrast: str,
    reviews: pd.DataFrame,
    labels: pd.DataFrame,
    within: np.ndarray,
    others_only: bool,
) -> Selection:
    """Run the design's query over the reviews in the mask `within`, and one aspect's labels."""
    text = query(f"cohort_{design}")
    offered = {"contrast": contrast, "min_reviews": MIN_REVIEWS, "others_only": others_only}
    with duckdb.connect() as database:
        columns = reviews[["entity", "date", "rating", "readable"]]
        database.register("reviews", columns.assign(review=np.arange(len(reviews)))[within])
        database.register("labels", labels[["review", "label"]])
        used = {name: value for name, value in offered.items() if f"${name}" in text}
        found = database.sql(text, params=used).to_arrow_table()

    rules = DESIGNS[design].rules
    excluded = found["excluded"].fill_null(len(rules) + 1).to_numpy()
    steps = [Step(f"all {DESIGNS[design].units}", len(excluded))]
    for number, rule in enumerate(rules, start=1):
        if number == 1 or (excluded == number).any():
            steps.append(Step(rule, int((excluded > number).sum())))

    kept = found.filter(excluded > len(rules)).combine_chunks()
    owner = np.full(len(reviews), -1)
    owner[pc.list_flatten(kept["members"]).to_numpy()] = pc.list_parent_indices(kept["members"]).to_numpy()
    table = kept.drop_columns(["excluded", "members"]).to_pandas().astype({"treatment": "int8"})
    eligible = found.filter(excluded > 1).select(["unit", "outcome"]).to_pandas()
    return Selection(table[_UNIT_COLUMNS], table.drop(columns=_UNIT_COLUMNS), owner, steps, eligible)
