"""Rows of the cache, read a shard at a time, so that memory holds only what is asked for."""

from collections.abc import Callable
from dataclasses import dataclass
from threading import Lock
from typing import Any

import numpy as np

_ATTEMPTS = 3
# Few enough that their copy in double precision stays in the processor's cache.
_ROWS_AT_ONCE = 256


@dataclass(frozen=True)
class RowPlaces:
    """Row i is row `place[i]` of the array that `files[shard[i]]` opens."""

    files: list[Callable[[], np.ndarray]]
    shard: np.ndarray
    place: np.ndarray


class CacheRows:
    """Indexed by rows and multiplied by weights, as an array is.

    `locate` is told whether a read has failed, and must then see to it that every row can be read.
    """

    def __init__(self, locate: Callable[[bool], RowPlaces]) -> None:
        self._locate, self._lock = locate, Lock()
        self._layout = locate(False)

    def __getitem__(self, rows: Any) -> np.ndarray:
        return self._retrying(lambda: self._map(rows, lambda values: values))

    def __matmul__(self, weights: np.ndarray) -> np.ndarray:
        # NumPy converts from half precision ten times as slowly as torch.
        import torch

        # In double precision, since single would round a row by where it happens to lie in its shard.
        own = np.asarray(weights, np.float64)

        def product(values: np.ndarray) -> np.ndarray:
            return (torch.from_numpy(values).float().double().numpy() @ own).astype(np.float32)

        return self._retrying(lambda: self._map(slice(None), product))

    def _map(self, rows: Any, work: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
        layout = self._layout
        shard, place = layout.shard[rows], layout.place[rows]
        order = np.argsort(shard.astype(np.min_scalar_type(len(layout.files))), kind="stable")
        found = None
        for group in np.split(order, np.flatnonzero(np.diff(shard[order])) + 1):
            values = layout.files[shard[group[0]] if len(group) else 0]()
            for own in np.array_split(group, 1 + len(group) // _ROWS_AT_ONCE):
                part = work(values[place[own]])
                found = np.empty((len(shard), *part.shape[1:]), part.dtype) if found is None else found
                found[own] = part
        assert found is not None
        return found

    def _retrying(self, work: Callable[[], Any]) -> Any:
        """A shard may be damaged, or its rows moved or erased. Only one thread then locates them anew."""
        for _ in range(_ATTEMPTS - 1):
            tried = self._layout
            try:
                return work()
            except FileNotFoundError:
                with self._lock:
                    if self._layout is tried:
                        self._layout = self._locate(True)
        return work()
