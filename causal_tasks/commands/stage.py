"""A command for each stage."""

from argparse import Namespace

import yaml

from causal_tasks.commands.arguments import Printed, study_from
from causal_tasks.stages.registry import run_stage
from causal_tasks.store import open_store

_DETAIL = (
    "curves",
    "training",
    "settings",
    "explanation",
    "estimators",
    "diagnostics",
    "cohort",
    "segments",
    "calibration",
    "alphas",
    "sensitivity",
)


def stage(given: Namespace) -> Printed:
    where = {
        name: getattr(given, name) for name in ("snapshot", "aspect", "as_of", "accept", "part", "trial")
    }
    result = run_stage(given.command, study_from(given), open_store(given.home), **where)
    return result, yaml.safe_dump(_brief(result), sort_keys=False, allow_unicode=True).rstrip()


def _brief(value: object) -> object:
    """Without the detail that --json keeps."""
    if isinstance(value, dict):
        return {
            key: _brief(part) for key, part in value.items() if key not in _DETAIL and part not in (None, [])
        }
    return [_brief(part) for part in value] if isinstance(value, list | tuple) else value
