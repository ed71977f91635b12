"""A line is the nights of a study under one choice of settings. Trends, alerts and audits follow it."""

import json
from collections.abc import Callable
from functools import partial
from typing import Any

import xxhash

from causal_tasks.home.paths import Paths
from causal_tasks.home.pins import pinned
from causal_tasks.home.reports import reports
from causal_tasks.store import Store
from causal_tasks.study import Study
from causal_tasks.study.models import MODELS

# These change how reviews are fetched or shown, and no figure.
_NO_BEARING = {"name", "sources", "columns", "schedule", "quality", "quotes", "revision"}


def bearing_on_results(study: Study) -> set[str]:
    others = {name for model in MODELS.values() for name in model.settings} - {*MODELS[study.model].settings}
    return Study.model_fields.keys() - _NO_BEARING - others


def line_of(store: Store, study: Study) -> str:
    """The name of the line's folders. It survives a new setting with a default, and an edit to a pack."""
    own = _chosen(study)
    return _pinned(store, study, own, lambda: _former_lines(store, study).get(own, own))


def pin_former_lines(store: Store, study: Study) -> None:
    """Call this before deleting the reports, since only they say which settings a former line had."""
    for own, former in _former_lines(store, study).items():
        _pinned(store, study, own, partial(str, former))


def _pinned(store: Store, study: Study, own: str, choose: Callable[[], str]) -> str:
    return str((pinned(store, study.name, f"line-{own}", lambda: {"line": choose()}) or {})["line"])


def _former_lines(store: Store, study: Study) -> dict[str, str]:
    """The first release named a line by all of its settings. This gives those names, by today's names."""
    found, names = {}, [aspect.name for aspect in study.aspects]
    for report in reports(store, study.name):
        settings = report.summary["settings"]
        if store.keys(f"{Paths(study.name).history}/{_digest(settings)}"):
            earlier = Study.model_validate(settings | {"name": study.name})
            # The release listed a pack's aspects, and did not record that the study had named the pack.
            if study.pack and [aspect.name for aspect in earlier.aspects] == names:
                earlier = earlier.model_copy(update={"pack": study.pack})
            found[_chosen(earlier)] = _digest(settings)
    return found


def _chosen(study: Study) -> str:
    """A digest of the settings that differ from their defaults."""
    kept = bearing_on_results(study) - ({"aspects"} if study.pack else set())
    settings = study.model_dump(mode="json", include=kept, exclude_defaults=True)
    return _digest(settings | {"model": study.model, "sentiment": study.sentiment_model})


def _digest(settings: dict[str, Any]) -> str:
    return xxhash.xxh3_64_hexdigest(json.dumps(settings, sort_keys=True).encode())
