"""Scoring new text with the `words` model."""

from pathlib import Path

import numpy as np
from safetensors.numpy import load_file

from causal_tasks.models.data import Bags
from causal_tasks.models.description import WEIGHTS, Description
from causal_tasks.models.words.learner import score_words
from causal_tasks.models.words.vocabulary import counts_of


def score(folder: Path, about: Description, bags: Bags) -> np.ndarray:
    weights = load_file(folder / WEIGHTS)
    return score_words(weights, counts_of(bags, weights["terms"]))
