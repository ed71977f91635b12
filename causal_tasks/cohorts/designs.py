"""The designs: which units are compared, and what question that answers."""

from dataclasses import dataclass

import duckdb
import numpy as np
import pandas as pd
import pyarrow.compute as pc

from causal_tasks.bundle import query
from causal_tasks.effects.results import Step

MIN_REVIEWS = 5
# The paper asks for 100 tokens, which is about this many words.
MIN_WORDS = 80


@dataclass(frozen=True)
class Design:
    """`rules` describe the units that pass each of the query's exclusions, after all of them."""

    units: str
    question: str
    rules: tuple[str, ...]


DESIGNS = {
    "review": Design(
        "reviews",
        "How much does each aspect move one reviewer's rating, with the rest of the review held fixed?",
        ("with readable text", "that mention the aspect", "clearly positive or negative about it"),
    ),
    "entity": Design(
        "entities",
        "How much does each aspect move an entity's average rating, "
        "with what its other reviewers say held fixed?",
        (
            f"with at least {MIN_REVIEWS} readable reviews",
            "that mention the aspect",
            "whose mentions all agree",
        ),
    ),
}


@dataclass(frozen=True)
class Selection:
    """`units` has unit (its first review), entity, outcome and treatment.

    `owner` gives, for each review, the position of the unit whose text it belongs to, or -1.
    `population` is the number of units that could have mentioned the aspect.
    """

    units: pd.DataFrame
    owner: np.ndarray
    steps: list[Step]
    population: int


def select_units(design: str, contrast: str, reviews: pd.DataFrame, labels: pd.DataFrame) -> Selection:
    """Run the design's query over the reviews and one aspect's labels."""
    parameters: dict[str, object] = {"contrast": contrast}
    if design != "review":
        parameters["min_reviews"] = MIN_REVIEWS
    with duckdb.connect() as database:
        columns = reviews[["entity", "date", "rating", "readable"]]
        database.register("reviews", columns.assign(review=np.arange(len(reviews))))
        database.register("labels", labels[["review", "label"]])
        found = database.sql(query(f"cohort_{design}"), params=parameters).to_arrow_table()

    rules = DESIGNS[design].rules
    excluded = found["excluded"].fill_null(len(rules) + 1).to_numpy()
    steps = [Step(f"all {DESIGNS[design].units}", len(excluded))]
    for number, rule in enumerate(rules[: -2 if contrast == "mention" else None], start=1):
        steps.append(Step(rule, int((excluded > number).sum())))

    kept = found.filter(excluded > len(rules)).combine_chunks()
    owner = np.full(len(reviews), -1)
    owner[pc.list_flatten(kept["members"]).to_numpy()] = pc.list_parent_indices(kept["members"]).to_numpy()
    units = kept.select(["unit", "entity", "outcome", "treatment"]).to_pandas().astype({"treatment": "int8"})
    return Selection(units, owner, steps, population=steps[len(rules) - 2].units)
