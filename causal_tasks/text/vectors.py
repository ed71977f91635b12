"""Sentence vectors as their users see them, which may be more than memory holds."""

from typing import Any, Protocol

import numpy as np


class Vectors(Protocol):
    """A row for each text of a corpus. An array is one, and so is a view of the cache."""

    def __getitem__(self, rows: Any, /) -> np.ndarray: ...

    def __matmul__(self, weights: np.ndarray, /) -> np.ndarray: ...
