"""What a model's code provides.

A model is listed in `study/models.py`, and its code has the same name in this folder. It provides the parts
below that it has, as functions in one file, or in a folder with a file for each. No part is imported until
it is used, since most need torch.

fit(sample, study, alpha) -> FirstStage
    Out-of-fold predictions. A model without it has the linear learner, which every fit includes.
tune(sample, study, alpha, fold) -> Fold
    One fold, in place of `fit`, for a model that goes by fold.
revision(study) -> str
    Names the downloaded weights that `tune` starts from, so that folds of two revisions never mix.
explain(fitted) -> Explanation
export(fitted) -> Exported
    What `score` needs. Without it, the weights are stored as they are.
score(folder, description, bags) -> array
    (folds, units, 3): each fold's outputs for new text.
"""

from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from importlib.util import find_spec
from typing import Any

import numpy as np

from causal_tasks.bundle import PACKAGE
from causal_tasks.models.data import Fold, Sample
from causal_tasks.study import Study


@dataclass(frozen=True)
class Fitted:
    """A model after its fit. `encoder` is the name and revision of the one that made the vectors.

    `sample` gives the units that the weights were fitted on or, given a rule, those that it picks by size.
    """

    study: Study
    weights: dict[str, np.ndarray]
    sample: Callable[..., Sample]
    fold: Callable[[int], Fold]
    encoder: tuple[str, str]


@dataclass(frozen=True)
class Exported:
    """`base` is the name and revision of a model that was tuned, and `max_tokens` what it reads."""

    weights: dict[str, np.ndarray]
    base: tuple[str, str] | None = None
    max_tokens: int = 0


def reference(model: str, part: str) -> str:
    """Where the part would be, as `module:function`."""
    own = f"causal_tasks.models.{model}"
    return f"{own}.{part}:{part}" if (PACKAGE / "models" / model).is_dir() else f"{own}:{part}"


def part_of(model: str, part: str) -> Callable[..., Any] | None:
    module = reference(model, part).partition(":")[0]
    return getattr(import_module(module), part, None) if find_spec(module) else None


def has_network(model: str) -> bool:
    """Only a network is trained with an alpha."""
    return bool(part_of(model, "fit") or part_of(model, "tune"))
