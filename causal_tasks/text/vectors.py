"""The interface to sentence vectors, which may be too many to hold in memory."""

from typing import Any, Protocol

import numpy as np


class Vectors(Protocol):
    """A row for each text of a corpus. An array is one, and so is a view of the cache."""

    def __getitem__(self, rows: Any, /) -> np.ndarray: ...

    def __matmul__(self, weights: np.ndarray, /) -> np.ndarray: ...
