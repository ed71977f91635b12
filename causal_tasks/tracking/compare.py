"""Stored results side by side, in the order asked for. Nothing is ranked."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from causal_tasks.errors import InputError
from causal_tasks.home.artifacts import Artifact
from causal_tasks.home.reports import Result, analysis_of, list_results
from causal_tasks.results.analysis import Analysis
from causal_tasks.results.effect import Effect
from causal_tasks.store import Store
from causal_tasks.tracking.champion import on_shared_units
from causal_tasks.tracking.trained import Trained

_LISTED = 8


@dataclass(frozen=True)
class Row:
    """One aspect in one result. `shared_rmse` is its model's outcome error on the aspect's shared units."""

    status: str
    n_treated: int
    n_control: int
    naive: float | None
    estimate: float | None
    ci_low: float | None
    ci_high: float | None
    verdict: str | None
    failed_checks: list[str]
    outcome_rmse: float | None
    shared_rmse: float | None


@dataclass(frozen=True)
class AspectRows:
    """`rows` has None for a result without the aspect. `shared_units` is None if no models were compared."""

    aspect: str
    shared_units: int | None
    rows: list[Row | None]


@dataclass(frozen=True)
class SideBySide:
    """`settings` holds only those that differ. Every list goes with `results`."""

    study: str
    results: list[Result]
    settings: dict[str, list[Any]]
    aspects: list[AspectRows]


def compare(store: Store, study: str, names: Sequence[str] = ()) -> SideBySide:
    results = _chosen(store, study, names)
    analyses = [analysis_of(Artifact.open(store, result.folder)) for result in results]
    trained = [Trained.of(store, study, result) for result in results]
    aspects = sorted({effect.aspect for analysis in analyses for effect in analysis.effects})
    return SideBySide(
        study, results, _differing(analyses), [_rows(each, analyses, trained) for each in aspects]
    )


def _chosen(store: Store, study: str, names: Sequence[str]) -> list[Result]:
    stored = list_results(store, study)
    if len(stored) < 2:
        raise InputError(
            f"'{study}' has {'one result' if stored else 'no result'} in {store.url()}, and comparing takes "
            "two. Run it on new reviews, or with another --model."
        )
    chosen = list(dict.fromkeys(_latest(stored, name) for name in names)) or stored[-2:]
    if len(chosen) < 2:
        raise InputError(f"That names only one result. Name two or more, or none. {_listing(stored)}")
    return chosen


def _latest(stored: list[Result], name: str) -> Result:
    def fits(each: Result, part: str) -> bool:
        return (
            part in (each.model, each.design) or each.snapshot.startswith(part) or each.key.startswith(part)
        )

    for result in reversed(stored):
        if all(part and fits(result, part) for part in name.split(":")):
            return result
    raise InputError(f"No result matches '{name}'. {_listing(stored)}")


def _listing(stored: list[Result]) -> str:
    latest = dict.fromkeys(f"{each.snapshot}:{each.design}:{each.model}" for each in stored[-_LISTED:])
    return f"The latest are {', '.join(latest)}."


def _differing(analyses: list[Analysis]) -> dict[str, list[Any]]:
    settings = []
    for analysis in analyses:
        own = {**analysis.settings, "version": analysis.version}
        aspects = {f"aspect {each['name']}": each for each in own.pop("aspects", [])}
        settings.append(own | aspects)
    every = {name: [own.get(name) for own in settings] for own in settings for name in own}
    return {name: values for name, values in every.items() if any(each != values[0] for each in values)}


def _rows(aspect: str, analyses: list[Analysis], trained: list[Trained]) -> AspectRows:
    having = [place for place, each in enumerate(trained) if aspect in each.folders]
    units, errors = None, {}
    if len(having) > 1 and len({analyses[place].design for place in having}) == 1:
        shared = on_shared_units([trained[place].held_out(aspect) for place in having])
        units, errors = shared.units, dict(zip(having, shared.errors or [], strict=False))
    effects = [
        next((each for each in analysis.effects if each.aspect == aspect), None) for analysis in analyses
    ]
    return AspectRows(
        aspect, units, [_row(each, errors.get(place)) if each else None for place, each in enumerate(effects)]
    )


def _row(effect: Effect, shared_rmse: float | None) -> Row:
    plain = ("status", "n_treated", "n_control", "naive", "estimate", "ci_low", "ci_high")
    return Row(
        **{name: getattr(effect, name) for name in plain},
        verdict=effect.verdict.level if effect.verdict else None,
        failed_checks=[check.name for check in effect.checks if check.status == "fail"],
        outcome_rmse=effect.diagnostics.get("outcome_rmse"),
        shared_rmse=shared_rmse,
    )
