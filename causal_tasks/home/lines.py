"""A line is the nights of a study under one choice of settings. Trends, alerts and audits follow it."""

import json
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
    """The name of the line's folders. It survives a new setting with a default, and an edit to a pack.

    The first release named a line by all of its settings, which its reports hold. Such a line carries on.
    """
    own = _chosen(study)

    def choose() -> dict[str, str]:
        names = [aspect.name for aspect in study.aspects]
        for report in reversed(reports(store, study.name)):
            settings = report.summary["settings"]
            former = _digest(settings)
            if store.keys(f"{Paths(study.name).history}/{former}"):
                earlier = Study.model_validate(settings | {"name": study.name})
                # It listed a pack's aspects whether or not the study named the pack.
                is_pack = study.pack and [aspect.name for aspect in earlier.aspects] == names
                if _chosen(earlier.model_copy(update={"pack": study.pack}) if is_pack else earlier) == own:
                    return {"line": former}
        return {"line": own}

    return str((pinned(store, study.name, f"line-{own}", choose) or {})["line"])


def _chosen(study: Study) -> str:
    """A digest of the settings that differ from their defaults."""
    kept = bearing_on_results(study) - ({"aspects"} if study.pack else set())
    settings = study.model_dump(mode="json", include=kept, exclude_defaults=True)
    return _digest(settings | {"model": study.model, "sentiment": study.sentiment_model})


def _digest(settings: dict[str, Any]) -> str:
    return xxhash.xxh3_64_hexdigest(json.dumps(settings, sort_keys=True).encode())
