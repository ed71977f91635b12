"""What commands share."""

from argparse import Namespace
from typing import Any

from causal_tasks.study import Study, load_study

# A command's result, as the document that --json prints and as text for a person.
Printed = tuple[dict[str, Any], str]


def study_from(given: Namespace) -> Study:
    return load_study(given.study, aspects=given.aspects, design=given.design, model=given.model)
