"""The gate's rules, each an expectation with what to say when it holds and when it fails."""

from dataclasses import dataclass
from typing import Any

import pandas as pd
from great_expectations import expectations as expect
from great_expectations.expectations.registry import (
    get_expectation_impl,
    list_registered_expectation_implementations,
)

from causal_tasks.errors import InputError, suggest
from causal_tasks.ingest.dates import EARLIEST, LATEST
from causal_tasks.ingest.reasons import main_fault
from causal_tasks.quality.change import Measure

MAX_QUARANTINED_SHARE = 0.2
MAX_FOREIGN_SHARE = 0.8
REQUIRED = ("review_id", "entity", "date", "rating", "text", "language")
DAMAGED = "The stored snapshot is damaged: ingest into a new --home."


@dataclass(frozen=True)
class Rule:
    """`fails` may hold `{count}`, the number of rows that break the rule, or `{observed}`."""

    name: str
    expectation: Any
    holds: str
    fails: str
    waivable: bool = False


def shape_rules() -> list[Rule]:
    return [
        Rule(
            "schema",
            expect.ExpectTableColumnsToMatchSet(column_set=list(REQUIRED), exact_match=False),
            "Every standard column is present.",
            f"A standard column is missing. {DAMAGED}",
        ),
        Rule(
            "not_empty",
            expect.ExpectTableRowCountToBeBetween(min_value=1),
            "The snapshot holds reviews.",
            "The snapshot holds no reviews. Check the study's sources.",
        ),
    ]


def review_rules(scale: tuple[float, float]) -> list[Rule]:
    low, high = scale
    first, last = EARLIEST.year, LATEST.year
    filled = [
        Rule(
            f"{column}_filled",
            expect.ExpectColumnValuesToNotBeNull(column=column),
            f"No review's {column} is null.",
            f"{{count}} reviews have a null {column}. {DAMAGED}",
        )
        for column in ("review_id", "rating", "text", "language")
    ]
    return [
        *filled,
        Rule(
            "unique_ids",
            expect.ExpectColumnValuesToBeUnique(column="review_id"),
            "Each review appears once.",
            f"{{count}} reviews share an id. {DAMAGED}",
        ),
        Rule(
            "rating_range",
            expect.ExpectColumnValuesToBeBetween(column="rating", min_value=low, max_value=high),
            f"Every rating is from {low:g} to {high:g}.",
            f"{{count}} ratings are not from {low:g} to {high:g}. Set the source's `scale`.",
        ),
        Rule(
            "date_range",
            expect.ExpectColumnValuesToBeBetween(column="date", min_value=first, max_value=last),
            f"Every date is from {first} to {last}.",
            f"{{count}} dates are not from {first} to {last}. Set the source's `date_format`.",
        ),
        Rule(
            "ratings_vary",
            expect.ExpectColumnUniqueValueCountToBeBetween(column="rating", min_value=2),
            "Ratings differ between reviews.",
            "Every review has the same rating, so there is nothing to explain. Export reviews of every "
            "rating, or name the right column in `columns: {rating: NAME}`.",
        ),
        Rule(
            "has_text",
            expect.ExpectColumnMaxToBeBetween(column="text", min_value=1),
            "Some reviews have text.",
            "No review has any text. Name the column that holds it in `columns: {text: NAME}`.",
        ),
    ]


def quarantine_rule(quarantined: pd.DataFrame, rows: int) -> Rule:
    seen = f"{len(quarantined):,} of {rows:,} rows were quarantined"
    return Rule(
        "quarantined_share",
        expect.ExpectColumnMeanToBeBetween(column="quarantined", max_value=MAX_QUARANTINED_SHARE),
        f"{seen}, within the limit of {MAX_QUARANTINED_SHARE:.0%}.",
        f"{seen}, over the limit of {MAX_QUARANTINED_SHARE:.0%}. "
        + (main_fault(quarantined) if len(quarantined) else ""),
    )


def language_rule(languages: tuple[str, ...]) -> Rule:
    named = ", ".join(languages)
    return Rule(
        "language",
        expect.ExpectColumnValuesToBeBetween(column="foreign", max_value=0, mostly=1 - MAX_FOREIGN_SHARE),
        f"Enough reviews are in {named}.",
        f"{{count}} reviews, over {MAX_FOREIGN_SHARE:.0%}, are not in {named}. "
        "Set `languages` and an `encoder` that reads them.",
        waivable=True,
    )


def change_rule(measure: Measure) -> Rule:
    within = expect.ExpectColumnMeanToBeBetween(
        column=measure.name, min_value=round(float(measure.low), 3), max_value=round(float(measure.high), 3)
    )
    return Rule(measure.name, within, measure.seen, measure.seen, waivable=True)


def own_rule(settings: dict[str, Any], columns: pd.Index) -> Rule:
    """One of the study's own expectations."""
    arguments = dict(settings)
    kind = arguments.pop("type")
    known = list_registered_expectation_implementations()
    if kind not in known:
        raise InputError(f"quality.expectations: there is no '{kind}'. {suggest(kind, known)}")
    if (column := arguments.get("column")) is not None and column not in columns:
        raise InputError(
            f"quality.expectations: a snapshot has no column '{column}'. {suggest(str(column), columns)} "
            "It keeps only the standard roles, covariates and segments."
        )
    try:
        expectation = get_expectation_impl(kind)(**arguments)
    except (ValueError, TypeError) as error:
        cause = " ".join(str(error).split())
        raise InputError(f"quality.expectations: {kind} has a wrong argument. Fix it: {cause}") from None
    subject = f"The study's {kind}{f' on {column}' if column else ''}"
    return Rule(kind, expectation, f"{subject} holds.", f"{subject} fails: {{observed}}.", waivable=True)
