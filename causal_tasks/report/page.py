"""The report: one HTML file that runs no script and makes no request."""

import json
from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from causal_tasks.narrate.drawing import draw
from causal_tasks.narrate.maps import map_of
from causal_tasks.report import advice, timelines, wording
from causal_tasks.report.axis import axis_over
from causal_tasks.report.changes import changes, last_snapshot
from causal_tasks.report.scatter import scatter
from causal_tasks.results.analysis import Analysis
from causal_tasks.results.effect import Effect, Shown

# Every other list on the page has a cap, and together they take under 1 MB.
EVIDENCE_BYTES = 3_500_000
CONTRASTS = {"polarity": "praise vs complaint", "mention": "mentioned vs not"}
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
    causal_map = map_of(analysis)
    return _render(
        "page.html",
        analysis=analysis,
        estimated=estimated,
        axis=axis_over(drawn),
        scatter=scatter(estimated),
        last=last_snapshot(analysis),
        changes=changes(analysis),
        drawing=Markup(draw(causal_map)) if causal_map.edges else None,
        gainers=advice.gainers(analysis),
        evidence=_evidence(analysis),
    )


def _for_notebook(result: Analysis | Effect) -> str:
    """A fragment with no style sheet, which takes the notebook's own theme."""
    if isinstance(result, Effect):
        return _render("notebook.html", effects=[result], analysis=None)
    return _render("notebook.html", effects=result.effects, analysis=result)


Shown.html = _for_notebook


def _evidence(analysis: Analysis) -> dict[str, Markup]:
    """Each aspect's evidence, for as many as the page has room for. Those to fix come first."""
    found, room = {}, EVIDENCE_BYTES
    for effect in advice.to_fix(analysis.effects) + analysis.effects:
        if effect.aspect not in found:
            section = _render("aspect.html", effect=effect, analysis=analysis)
            if (room := room - len(section.encode())) < 0:
                break
            found[effect.aspect] = Markup(section)
    return found


def _render(template: str, **values: Any) -> str:
    return _environment().get_template(template).render(values)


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
        signed=wording.signed,
        figure=wording.figure,
        label=wording.label,
        amount=wording.amount,
        percent=wording.percent,
        clipped=wording.clipped,
        setting=_setting,
    )
    environment.globals.update(
        advice=advice,
        timelines=timelines,
        interval=wording.interval,
        CONTRASTS=CONTRASTS,
        ESTIMATORS=ESTIMATORS,
        HEADS=HEADS,
    )
    return environment


def _setting(value: Any) -> str:
    """A setting on one line, with a line for each entry of a list of mappings."""
    if value is None or value in ([], (), {}):
        return "none"
    if isinstance(value, dict):
        given = (f"{key}: {_setting(each)}" for key, each in value.items() if each is not None)
        return "; ".join(given) or "none"
    if isinstance(value, list | tuple):
        return ("\n" if isinstance(value[0], dict) else ", ").join(map(_setting, value))
    return json.dumps(value) if isinstance(value, bool) else str(value)
