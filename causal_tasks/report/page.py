"""The report: one HTML file that runs no script and makes no request."""

import json
from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from causal_tasks.effects.results import Analysis
from causal_tasks.report import wording
from causal_tasks.report.axis import axis_over

CONTRASTS = {"polarity": "praise against complaint", "mention": "mentioned against not mentioned"}
ESTIMATORS = {
    "naive": "Naive",
    "q_only": "Q-only",
    "ipw": "IPW",
    "aipw": "AIPW",
    "ipw_calibrated": "IPW, calibrated",
    "aipw_calibrated": "AIPW, calibrated",
    "att": "Among the treated (ATT)",
    "atc": "Among the controls (ATC)",
    "overlap_weighted": "Among those who could have gone either way",
}
HEADS = {"g": "Chance of being treated", "Q1": "Rating if treated", "Q0": "Rating if not treated"}


def render_page(analysis: Analysis) -> str:
    estimated = [effect for effect in analysis.effects if effect.status == "ok"]
    drawn = (value for each in estimated for value in (each.naive, each.estimate, each.ci_low, each.ci_high))
    page = _environment().get_template("page.html")
    return page.render(analysis=analysis, estimated=estimated, axis=axis_over(drawn))


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("causal_tasks.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        signed=wording.signed, figure=wording.figure, label=wording.label, setting=_setting
    )
    environment.globals.update(
        interval=wording.interval, CONTRASTS=CONTRASTS, ESTIMATORS=ESTIMATORS, HEADS=HEADS
    )
    return environment


def _setting(value: Any) -> str:
    """A setting on one line, with a line for each entry of a list of mappings."""
    if value is None or value in ([], (), {}):
        return "none"
    if isinstance(value, dict):
        return (
            "; ".join(f"{key}: {_setting(each)}" for key, each in value.items() if each is not None) or "none"
        )
    if isinstance(value, list | tuple):
        return ("\n" if isinstance(value[0], dict) else ", ").join(map(_setting, value))
    return json.dumps(value) if isinstance(value, bool) else str(value)
