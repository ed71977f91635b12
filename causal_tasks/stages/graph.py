"""The stages in order. The command line, the DAGs, the local runner and the docs all follow this table."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any, Literal

_MEMORY = (
    "If it ran out of memory, raise `memory` for pods, or set the study's `subsample`. Then clear the task."
)
_COHORT = (
    "design",
    "covariates",
    "segments",
    "adjusted",
    "window",
    "standardise",
    "subsample",
    "balanced",
    "trim",
)


@dataclass(frozen=True)
class Stage:
    """A stage runs once for the snapshot, or `by_aspect`. Work `in_parts` can be shared among machines.

    It can read only its own `settings` of the study, and those of the stages that it `needs`. Its key is
    made of these, of its code, and of the `model_parts` that it calls. A stage that needs `torch` runs in a
    pod, where a GPU helps it. `hours` is its time limit under Airflow, and `remedy` completes "If it fails".

    `runs` is "always", "scheduled" for a stage that only Airflow needs, or "on request". Airflow also skips a
    stage unless it `applies` to the study. One that runs `alone` fills the machine by itself.
    """

    name: str
    does: str
    needs: tuple[str, ...] = ()
    settings: tuple[str, ...] = ()
    by_aspect: bool = False
    in_parts: bool = False
    stored: bool = True
    torch: bool = False
    model_parts: tuple[str, ...] = ()
    alone: bool = False
    runs: Literal["always", "scheduled", "on request"] = "always"
    applies: Callable[[Any], bool] = lambda study: True
    hours: float = 1
    remedy: str = "the log names the cause. Mend that, and clear the task."


# fmt: off
_STAGES = (
    Stage("ingest", "Read the sources into a snapshot", stored=False, hours=6,
          remedy="the log names the setting, file or site at fault. Fix it, and trigger a new run."),
    Stage("validate", "Check a snapshot against the quality gate", ("ingest",), stored=False,
          remedy="open the Data Docs that the log names. If the source is at fault, fix it and trigger a new "
          "run. If the change is real, trigger one with **Accept**."),
    Stage("split", "Cut reviews into clauses", ("validate",), ("languages", "fields"), hours=2,
          remedy="give the worker more memory or disk, as the log says, and clear the task."),
    Stage("plan", "Say what is left to do, and in which parts", ("split",), stored=False, runs="scheduled",
          remedy="if no pack fits the reviews, list `aspects` in the study file and trigger a new run."),
    Stage("encode", "Encode the clauses that are new", ("split", "plan"), ("vector_encoder",),
          in_parts=True, torch=True, hours=6,
          remedy=f"check the study's `encoder`, and that it can be downloaded. {_MEMORY}"),
    Stage("label", "Find each aspect's mentions and their polarity", ("encode",),
          ("aspects", "sentiment_model"), torch=True, hours=6,
          remedy="check the study's `sentiment` model and label columns. After an edit, trigger a new run."),
    Stage("cohort", "Choose the units to compare for an aspect", ("label",), (*_COHORT, "seed"),
          by_aspect=True, hours=2, remedy="check that the reviews have the columns that the design needs."),
    Stage("tune", "Tune the folds of a model that goes by fold", ("cohort",),
          by_aspect=True, in_parts=True, stored=False, torch=True, runs="scheduled", hours=12,
          remedy="if it timed out or filled the GPU, ask for less under the study's `tuning` and trigger a "
          "new run. Otherwise clear it: finished folds are kept."),
    Stage("train", "Fit and calibrate an aspect's model", ("cohort", "tune"), ("model", "alpha"),
          by_aspect=True, torch=True, model_parts=("fit", "tune", "export"), hours=6,
          remedy=f"too few reviews is never the cause: that only makes an aspect not estimable. {_MEMORY}"),
    Stage("refit", "Fit the baselines and placebos that stand beside an aspect's effect", ("cohort",),
          ("refit_model", "refit_alpha", "headline"), by_aspect=True, torch=True, model_parts=("fit", "tune"),
          hours=12, remedy=f"the aspect's own model is kept. {_MEMORY}"),
    Stage("estimate", "Estimate an aspect's effect", ("train",), ("headline",), by_aspect=True,
          remedy="if it asks for torch, earlier work is gone or whystars was upgraded. Trigger a new run."),
    Stage("forest", "Find for whom an aspect's effect is larger", ("estimate",),
          by_aspect=True, alone=True, hours=6),
    Stage("opinions", "Estimate an aspect's effect by other methods", ("estimate",), by_aspect=True, hours=6),
    Stage("explain", "Attribute an aspect's model to words", ("train",),
          by_aspect=True, torch=True, model_parts=("explain",), hours=6,
          remedy=f"the effect is stored, but the report waits for this. {_MEMORY}"),
    Stage("discovery", "Look for aspects that the study lacks", ("split", "plan"),
          ("aspects", "segments", "seed"), hours=2),
    Stage("watch", "Fit the model of single reviews that alerts compare by date", ("train",),
          stored=False, torch=True, runs="scheduled", hours=6,
          applies=lambda study: study.design != "review" or bool(study.window.peak_years)),
    Stage("report", "Check each effect, and write the report and its exports",
          ("refit", "forest", "opinions", "explain", "discovery"), ("quotes",),
          remedy="check that the home has room, and clear the task. The last report stays published."),
    Stage("publish", "Make the result current and log it to MLflow", ("report", "watch"), stored=False,
          remedy="check MLFLOW_TRACKING_URI and the server. No result is lost: the next night catches up."),
    Stage("alerts", "Say which verdicts and effects have changed", ("publish",),
          stored=False, runs="scheduled",
          remedy="check WHYSTARS_NOTIFIER and its connection, and clear the task. The report is published."),
    Stage("audit", "Plant known effects in the reviews, and test for them", ("label",),
          (*_COHORT, "seed", "refit_model", "refit_alpha", "headline"),
          stored=False, torch=True, model_parts=("fit", "tune"), runs="on request", hours=24,
          remedy=f"nothing that is published depends on it. {_MEMORY}"),
)
# fmt: on
STAGES = {stage.name: stage for stage in _STAGES}


@cache
def leading_to(name: str) -> tuple[Stage, ...]:
    """Every stage that this one needs, directly or not, in order, and then itself."""
    before = {each.name for need in STAGES[name].needs for each in leading_to(need)}
    return tuple(stage for stage in STAGES.values() if stage.name in {*before, name})


def diagram() -> str:
    """The graph in Mermaid's notation."""
    arrows = (f"    {' & '.join(each.needs)} --> {each.name}" for each in STAGES.values() if each.needs)
    return "\n".join(["flowchart LR", *arrows])
