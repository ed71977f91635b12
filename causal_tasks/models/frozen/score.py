"""Scoring new text with the `frozen` model."""

from pathlib import Path

import numpy as np
from safetensors.numpy import load_file

from causal_tasks.models.data import Bags
from causal_tasks.models.description import WEIGHTS, Description
from causal_tasks.models.frozen.network import score_frozen


def score(folder: Path, about: Description, bags: Bags) -> np.ndarray:
    return score_frozen(load_file(folder / WEIGHTS), bags)
