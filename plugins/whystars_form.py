"""The trigger form, and what a run makes of the answers."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from datetime import date
from typing import Any, get_args

from airflow.sdk import Param

from causal_tasks.errors import InputError, suggest
from causal_tasks.study import Aspect, Design, Study, build_study, load_pack, pack_names
from causal_tasks.study.models import MODELS

OVERRIDES = ("aspects", "design", "model", "alpha")


def trigger_form(aspects: Sequence[str] = (), publishes: bool = True) -> dict[str, Param]:
    """`aspects` are the study's own. An empty field keeps what the study file says."""
    section = "Trial: any answer here leaves the published results alone" if publishes else "What to audit"

    def optional(title: str, types: list[str], description: str, **schema: Any) -> Param:
        return Param(None, description, type=[*types, "null"], title=title, section=section, **schema)

    form = {
        "aspects": optional(
            "Aspects",
            ["array"],
            "Some of the study's aspects, or a pack. Empty: the study's own.",
            items={"type": "string"},
            examples=list(dict.fromkeys([*aspects, *pack_names()])),
        ),
        "design": optional(
            "Design",
            ["string"],
            "What is compared: single reviews, whole entities, or an entity's earlier and later reviews.",
            **_one_of(get_args(Design)),
        ),
        "model": optional(
            "Model",
            ["string"],
            f"What reads the text: {'; '.join(model.about for model in MODELS.values())}.",
            **_one_of(MODELS),
        ),
        "alpha": optional(
            "Alpha",
            ["string", "number"],
            "The weight of the treatment's loss beside the outcome's: above 0 and up to 100, paper, or grid.",
            examples=["0.2", "0.5", "0.8", "paper", "grid"],  # Without any, Airflow shows a large box.
        ),
        "date": optional(
            "Date", ["string"], "Use the snapshot held on that day (UTC). Nothing is scraped.", format="date"
        ),
        "force": Param(False, "Compute again what is already stored.", type="boolean", title="Force"),
    }
    if publishes:
        accept = "Let through a real change in the reviews that the quality gate stopped."
        form["accept"] = Param(False, accept, type="boolean", title="Accept")
    return form


def _one_of(choices: Iterable[str]) -> dict[str, Any]:
    return {"enum": [*choices, None], "values_display": {"null": "As in the study"}}


def given(answers: Mapping[str, Any]) -> dict[str, Any]:
    """The fields that were filled in. A misspelt one is refused, or a trial would be published."""
    fields = trigger_form()
    if unknown := [name for name in answers if name not in fields]:
        raise InputError(f"The form has no field '{unknown[0]}'. {suggest(unknown[0], fields)}")
    tidy = {name: value.strip() if isinstance(value, str) else value for name, value in answers.items()}
    return {name: value for name, value in tidy.items() if value not in (None, "", [])}


def overridden(study: Study, answers: Mapping[str, Any]) -> Study:
    changes = {name: answers[name] for name in OVERRIDES if name in answers}
    if "aspects" in changes:
        changes["aspects"] = _chosen(study, changes["aspects"])
    with suppress(KeyError, ValueError):
        changes["alpha"] = float(changes["alpha"])
    settings = {name: value for name, value in study if name != "pack"} | {
        "aspects": study.pack or study.aspects
    }
    return build_study(settings | changes, origin="The form")


def day_of(answers: Mapping[str, Any]) -> date | None:
    try:
        return date.fromisoformat(answers["date"]) if "date" in answers else None
    except ValueError:
        raise InputError(f"'{answers['date']}' is not a date. Write it as YYYY-MM-DD.") from None


def _chosen(study: Study, names: Sequence[str]) -> tuple[Aspect, ...]:
    own, chosen = {aspect.name: aspect for aspect in study.aspects}, dict[str, Aspect]()
    for name in names:
        if name in own:
            chosen[name] = own[name]
        elif name in pack_names():
            chosen = {aspect.name: aspect for aspect in load_pack(name)} | chosen
        else:
            hint = suggest(name, [*own, *pack_names()])
            raise InputError(f"'{name}' is neither an aspect that the study lists nor a pack. {hint}")
    return tuple(chosen.values())
