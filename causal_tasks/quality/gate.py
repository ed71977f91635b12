"""The quality gate: suites of expectations over a snapshot, and over its change since the last good one."""

import json
from collections.abc import Sequence
from typing import Any

import great_expectations as gx
import pandas as pd
from great_expectations.data_context.types.base import (
    DataContextConfig,
    InMemoryStoreBackendDefaults,
    ProgressBarsConfig,
)
from great_expectations.render.renderer import ValidationResultsPageRenderer
from great_expectations.render.view import DefaultJinjaPageView

from causal_tasks.ingest.values import typed
from causal_tasks.quality import rules
from causal_tasks.quality.change import Measure, is_foreign
from causal_tasks.quality.docs import offline_page
from causal_tasks.quality.rules import Rule
from causal_tasks.results.gate import GateCheck
from causal_tasks.study import Study

MIN_ROWS = 50


class _Suites:
    """Runs suites, and gathers their checks and their pages."""

    def __init__(self, skip: tuple[str, ...]) -> None:
        config = DataContextConfig(
            store_backend_defaults=InMemoryStoreBackendDefaults(init_temp_docs_sites=False),
            analytics_enabled=False,
            progress_bars=ProgressBarsConfig(globally=False),
        )
        context = gx.get_context(project_config=config, mode="ephemeral")
        self._tables = context.data_sources.add_pandas("snapshot")
        self._skip = skip
        self.checks: list[GateCheck] = []
        self.pages: list[str] = []

    def run(self, name: str, frame: pd.DataFrame, given: list[Rule]) -> None:
        if not (active := [rule for rule in given if rule.name not in self._skip]):
            return
        for place, rule in enumerate(active):
            rule.expectation.meta = {"rule": place}
        suite = gx.ExpectationSuite(name, [rule.expectation for rule in active])
        whole = self._tables.add_dataframe_asset(name).add_batch_definition_whole_dataframe(name)
        result: Any = whole.get_batch({"dataframe": frame}).validate(suite, result_format="BASIC")
        for outcome in sorted(result.results, key=lambda each: each.expectation_config.meta["rule"]):
            # The renderer cannot print NumPy's numbers.
            outcome.result = json.loads(json.dumps(outcome.to_json_dict()["result"]))
            self.checks.append(_check(active[outcome.expectation_config.meta.pop("rule")], outcome))
        result.meta["run_id"] = gx.RunIdentifier(name)
        self.pages.append(DefaultJinjaPageView().render(ValidationResultsPageRenderer().render(result)))


def run_gate(
    study: Study,
    reviews: pd.DataFrame,
    quarantined: pd.DataFrame,
    scale: tuple[float, float],
    measures: Sequence[Measure] = (),
    accepted: int | None = None,
    whole: pd.DataFrame | None = None,
) -> tuple[tuple[GateCheck, ...], str]:
    """The checks, and their Data Docs as one page.

    `reviews` has the `CHECKED` columns, and `measures` are of the change since the last good one. `accepted`
    counts the rows that this read kept, which are fewer than the reviews when sources accumulate. Only the
    study's own expectations need the reviews `whole`, with their text and fields.
    """
    suites = _Suites(study.quality.skip)
    # Row rules pass on an empty table and raise on a missing column, so the shape comes first.
    suites.run("schema", reviews.head(1).rename(columns={"length": "text"}), rules.shape_rules())
    if all(check.passed for check in suites.checks):
        figures = _as_numbers(reviews, study.languages)
        suites.run("reviews", figures, [*rules.review_rules(scale), rules.language_rule(study.languages)])
        # The denominator has a floor, so that one bad row cannot fail a night that read only a few.
        kept = len(reviews) if accepted is None else max(accepted, min(len(reviews), MIN_ROWS))
        read = kept + len(quarantined)
        share = pd.DataFrame({"quarantined": [len(quarantined) / read]})
        suites.run("rows", share, [rules.quarantine_rule(quarantined, read)])
    if all(check.passed or check.waivable for check in suites.checks):
        figures = pd.DataFrame([{each.name: float(each.value) for each in measures}])
        suites.run("change", figures, [rules.change_rule(each) for each in measures])
        if whole is not None:
            named = _as_named(whole)
            own = [rules.own_rule(each, named.columns) for each in study.quality.expectations]
            suites.run("study", named, own)
    return tuple(suites.checks), offline_page(suites.pages)


def _as_numbers(reviews: pd.DataFrame, languages: tuple[str, ...]) -> pd.DataFrame:
    """Ids, texts and dates as numbers, with nulls kept, because the library is slow on strings and dates."""
    ids = pd.Series(pd.factorize(reviews["review_id"])[0])
    return reviews[["rating"]].assign(
        review_id=ids.where(ids >= 0),
        date=reviews["date"].dt.year.astype(float),
        text=reviews["length"],
        language=reviews["language"].str.len(),
        foreign=is_foreign(reviews, languages).astype(int),
    )


def _as_named(reviews: pd.DataFrame) -> pd.DataFrame:
    """Fields under the names and types that the study's author knows."""
    reviews = reviews.drop(columns="sides")
    fields = [name for name in reviews if name.startswith("field:")]
    renamed = {name.removeprefix("field:"): typed(reviews[name]) for name in fields}
    return reviews.drop(columns=fields).assign(**renamed)


def _check(rule: Rule, outcome: Any) -> GateCheck:
    count, value = outcome.result.get("unexpected_count"), outcome.result.get("observed_value")
    observed = f"{count:,} reviews break it" if count else f"it saw {str(value)[:100]}"
    if not outcome.result:
        observed = "it could not be evaluated, so check its arguments against the column's type"
    failure = rule.fails.replace("{count}", f"{count or 0:,}").replace("{observed}", observed)
    sentence = rule.holds if outcome.success else failure
    return GateCheck(rule.name, bool(outcome.success), sentence, rule.waivable)
