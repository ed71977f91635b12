"""A command for each stage."""

from argparse import Namespace

import yaml

from causal_tasks.commands.arguments import Printed
from causal_tasks.report.wording import printable
from causal_tasks.runners.single import run_stage

_COUNTS = ("snapshot", "read", "accepted", "quarantined", "duplicates", "changed", "crawls")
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
    result = run_stage(given.command, given.study, given.store, **where)
    if given.command == "ingest":
        counts = {key: result[key] for key in _COUNTS}
        return result, "\n".join([_as_yaml(counts), *map(printable, result["notes"])])
    return result, _as_yaml(result)


def _as_yaml(result: object) -> str:
    return yaml.safe_dump(_brief(result), sort_keys=False, allow_unicode=True).rstrip()


def _brief(value: object) -> object:
    """Without the detail that --json keeps."""
    if isinstance(value, dict):
        shown = (key for key, part in value.items() if part not in (None, []) or key == "alerts")
        return {key: _brief(value[key]) for key in shown if key not in _DETAIL}
    return [_brief(part) for part in value] if isinstance(value, list | tuple) else value
