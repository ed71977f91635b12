"""Sentence vectors: the mean of an encoder's token states, scaled to length one."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import torch

from causal_tasks.text.pretrained import Pretrained


def pool(states: torch.Tensor) -> torch.Tensor:
    """(texts, tokens, width) to (texts, width)."""
    return torch.nn.functional.normalize(states.mean(1, dtype=torch.float32), dim=-1)


class Encoder:
    def __init__(self, folder: Path) -> None:
        self.reader = Pretrained(folder, "encode")

    def __call__(self, texts: Sequence[str], progress: Callable[[int], object] | None = None) -> np.ndarray:
        """One float16 row for each text."""
        vectors = self.reader.map(texts, lambda model, ids: pool(model(input_ids=ids)[0]), progress)
        return vectors.astype(np.float16)
