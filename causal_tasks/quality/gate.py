"""The quality gate, and the only importer of Great Expectations."""

from dataclasses import dataclass
from typing import Any

import great_expectations as gx
import pandas as pd
from great_expectations import expectations as expect
from great_expectations.data_context.types.base import (
    DataContextConfig,
    InMemoryStoreBackendDefaults,
    ProgressBarsConfig,
)

from causal_tasks.ingest.dates import EARLIEST, LATEST
from causal_tasks.ingest.rows import main_fault
from causal_tasks.quality.results import Check, Gate

MAX_QUARANTINED_SHARE = 0.2
REQUIRED = ("review_id", "entity", "date", "rating", "text", "language")
DAMAGED = "The stored snapshot is damaged: ingest into a new --home."


@dataclass(frozen=True)
class Rule:
    """`fails` may hold `{count}`, the number of rows that break the rule."""

    name: str
    expectation: Any
    holds: str
    fails: str


def run_gate(reviews: pd.DataFrame, quarantined: pd.DataFrame, scale: tuple[float, float]) -> Gate:
    """Check a snapshot's reviews, and the rows that were left out of it."""
    config = DataContextConfig(
        store_backend_defaults=InMemoryStoreBackendDefaults(init_temp_docs_sites=False),
        analytics_enabled=False,
        progress_bars=ProgressBarsConfig(globally=False),
    )
    tables = gx.get_context(project_config=config, mode="ephemeral").data_sources.add_pandas("snapshot")

    def apply(name: str, frame: pd.DataFrame, rules: list[Rule]) -> list[Check]:
        whole = tables.add_dataframe_asset(name).add_batch_definition_whole_dataframe(name)
        batch = whole.get_batch({"dataframe": frame})
        return [_check(rule, batch.validate(rule.expectation, result_format="BASIC")) for rule in rules]

    # Row rules pass on an empty table and raise on a missing column, so the shape comes first.
    checks = apply("shape", reviews.head(1), _shape_rules())
    if all(check.passed for check in checks):
        checks += apply("reviews", _as_numbers(reviews), _review_rules(scale))
        left_out = pd.DataFrame({"quarantined": [0] * len(reviews) + [1] * len(quarantined)})
        checks += apply("rows", left_out, [_quarantine_rule(quarantined, len(left_out))])
    return Gate(tuple(checks))


def _as_numbers(reviews: pd.DataFrame) -> pd.DataFrame:
    """Codes, lengths and years, with nulls kept: the library would copy and visit each string and date."""
    codes = reviews["review_id"].rank(method="dense")
    lengths = {name: reviews[name].str.len() for name in ("text", "language")}
    return reviews[["rating"]].assign(review_id=codes, date=reviews["date"].dt.year, **lengths)


def _check(rule: Rule, outcome: Any) -> Check:
    count = outcome.result.get("unexpected_count") or 0
    sentence = rule.holds if outcome.success else rule.fails.replace("{count}", f"{count:,}")
    return Check(rule.name, bool(outcome.success), sentence)


def _shape_rules() -> list[Rule]:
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


def _review_rules(scale: tuple[float, float]) -> list[Rule]:
    low, high = scale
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
            expect.ExpectColumnValuesToBeBetween(
                column="date", min_value=EARLIEST.year, max_value=LATEST.year
            ),
            f"Every date is from {EARLIEST.year} to {LATEST.year}.",
            f"{{count}} dates are not from {EARLIEST.year} to {LATEST.year}. Set the source's `date_format`.",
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


def _quarantine_rule(quarantined: pd.DataFrame, rows: int) -> Rule:
    seen = f"{len(quarantined):,} of {rows:,} rows were quarantined"
    return Rule(
        "quarantined_share",
        expect.ExpectColumnMeanToBeBetween(column="quarantined", max_value=MAX_QUARANTINED_SHARE),
        f"{seen}, within the limit of {MAX_QUARANTINED_SHARE:.0%}.",
        f"{seen}, over the limit of {MAX_QUARANTINED_SHARE:.0%}. "
        + (main_fault(quarantined) if len(quarantined) else ""),
    )
