"""whystars from Python."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from causal_tasks.cohorts.from_table import Roles
from causal_tasks.errors import InputError
from causal_tasks.fitting.table import table_effect
from causal_tasks.report import page as page  # It gives results their display in a notebook.
from causal_tasks.results.analysis import Analysis
from causal_tasks.results.discovery import Discovery
from causal_tasks.results.effect import Effect
from causal_tasks.runners.local import open_job, run
from causal_tasks.stages import discovery
from causal_tasks.store import DEFAULT_HOME, open_store
from causal_tasks.study import Study, build_study


def analyze(
    frame: pd.DataFrame, *, home: str | Path = DEFAULT_HOME, accept: bool = False, **settings: Any
) -> Analysis:
    """Rank the aspects of the reviews in `frame` by their effect on the rating, as `whystars run` does.

    `settings` are the keys of a study file, such as `aspects`, `design`, `model` and `columns`. Calls that
    share a `name` are nights of one study; without one, each distinct frame is a study of its own.
    `accept` lets a real change since the study's last call through the quality gate.
    Raises InputError for bad input.
    """
    return run(_study_of(frame, settings), open_store(home), frame, accept=accept)


def discover(frame: pd.DataFrame, *, home: str | Path = DEFAULT_HOME, **settings: Any) -> Discovery:
    """Aspects that the study lacks, topic shares and narratives, as `whystars discover` gives them.

    `settings` are as for `analyze`. Raises InputError for bad input.
    """
    return discovery.discover(open_job(_study_of(frame, settings), open_store(home), frame))


def _study_of(frame: pd.DataFrame, settings: dict[str, Any]) -> Study:
    _require_frame(frame)
    given = {key: value for key, value in settings.items() if value is not None}
    if "name" not in given:
        given["name"] = (
            f"frame-{int(pd.util.hash_pandas_object(frame.astype('str'), index=False).sum()) % 16**8:08x}"
        )
    return build_study(given)


def estimate_effect(
    frame: pd.DataFrame,
    treatment: str,
    outcome: str,
    *,
    text: str | None = None,
    covariates: Sequence[str] | str | None = (),
    segments: Sequence[str] | str | None = (),
    cluster: str | None = None,
    home: str | Path = DEFAULT_HOME,
    **settings: Any,
) -> Effect:
    """The effect of a binary `treatment` on `outcome`, adjusted for `text` and `covariates`.

    Each argument names columns of `frame`. `settings` are a study's `model`, `encoder`, `sentiment`,
    `alpha` and `seed`. Raises InputError for bad input.
    """
    _require_frame(frame)
    given = {key: value for key, value in settings.items() if value is not None}
    study = build_study({"name": "effect", "covariates": covariates, "segments": segments, **given})
    roles = Roles(treatment, outcome, text, study.covariates, study.segments, cluster)
    return table_effect(frame, roles, study, open_store(home))


def _require_frame(frame: object) -> None:
    if not isinstance(frame, pd.DataFrame):
        raise InputError(f"Expected a pandas DataFrame, and got {type(frame).__name__}. Read the file first.")
