"""What commands share."""

from argparse import Namespace
from typing import Any

from causal_tasks.study import Study, load_study
from causal_tasks.study.sources import Source

# A command's result, as the document that --json prints and as text for a person.
Printed = tuple[dict[str, Any], str]


def study_from(given: Namespace) -> Study:
    study = load_study(given.study, aspects=given.aspects, design=given.design, model=given.model)
    if given.mode is None:
        return study
    sources = (
        each.model_copy(update={"mode": given.mode}) if isinstance(each, Source) else each
        for each in study.sources
    )
    return study.model_copy(update={"sources": tuple(sources)})
