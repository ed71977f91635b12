"""A trained model as a folder of files."""

from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from causal_tasks.study import Aspect, Design

DESCRIPTION = "model.json"
WEIGHTS = "scoring.safetensors"
MEANING = "meaning.safetensors"


class Description(BaseModel):
    """What a scorer needs to know about a trained model.

    `aspects` lists all of the study's, since one aspect's keywords can claim another's words, and `index` is
    the position of the model's own. `encoder` is the name and revision of the pretrained model that made the
    sentence vectors, and `base` is the same for the one that was tuned.
    """

    format: Literal[1] = 1
    model: str
    design: Design
    aspects: tuple[Aspect, ...]
    index: int
    encoder: tuple[str, str] | None
    base: tuple[str, str] | None
    max_tokens: int
    folds: int


def checkpoint_name(fold: int) -> str:
    return f"fold-{fold + 1}.safetensors"


def anywhere(name: str) -> str:
    """A model's name on the hub, or its folder as seen from any working directory."""
    return str(Path(name).absolute()) if Path(name).is_dir() else name
