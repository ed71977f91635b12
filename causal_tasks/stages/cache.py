"""What a pretrained model said of each text, kept for every study and every later night.

The cache is a folder of immutable shards, each a file of values and then a file of their keys. Nothing
is rewritten, and a reader loads only the rows that it asks for.
"""

import io
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import xxhash
from tqdm import tqdm

from causal_tasks.store import Store

SHARD_ROWS = 32_768
_KEYS = ".keys.npy"

Model = Callable[[Sequence[str], Callable[[int], object]], np.ndarray]


@dataclass(frozen=True)
class Cache:
    """`space` names the model's revision and precision: values from different ones never mix."""

    store: Store
    space: str

    def fill(self, texts: pd.DataFrame, load: Callable[[], Model], doing: str) -> int:
        """Run the model over the texts (`key`, `text`) that are not cached, and count them."""
        known = [keys for _, keys in self._shards()]
        missing = texts[~texts["key"].isin(np.concatenate(known))] if known else texts
        if missing.empty:
            return 0
        model = load()
        # A shard of similar lengths fills its batches.
        missing = missing.iloc[np.argsort(missing["text"].str.len().to_numpy(), kind="stable")]
        with tqdm(total=len(missing), desc=doing, unit=" clauses", disable=None, smoothing=0.05) as bar:
            for start in range(0, len(missing), SHARD_ROWS):
                shard = missing.iloc[start : start + SHARD_ROWS]
                self._write(shard["key"].to_numpy(), model(shard["text"].tolist(), bar.update))
        return len(missing)

    def read(self, keys: np.ndarray) -> np.ndarray:
        """One row for each of these distinct keys."""
        wanted, values, found = pd.Index(keys), None, np.zeros(len(keys), dtype=bool)
        for name, own in self._shards():
            place = wanted.get_indexer(own)
            if (useful := np.flatnonzero(place >= 0)).size:
                shard = np.load(self.store.path(f"{name}.npy"), mmap_mode="r")
                values = np.empty((len(keys), shard.shape[1]), shard.dtype) if values is None else values
                values[place[useful]], found[place[useful]] = shard[useful], True
        if values is None or not found.all():
            raise LookupError(f"{(~found).sum()} texts are missing from {self.store.url(self._folder)}")
        return values

    @property
    def _folder(self) -> str:
        return f"cache/v1/{self.space}"

    def _shards(self) -> list[tuple[str, np.ndarray]]:
        indexes = [key for key in self.store.keys(self._folder) if key.endswith(_KEYS)]
        return [(key.removesuffix(_KEYS), np.load(self.store.path(key))) for key in indexes]

    def _write(self, keys: np.ndarray, values: np.ndarray) -> None:
        name = f"{self._folder}/{xxhash.xxh3_128_hexdigest(keys.tobytes())}"
        for suffix, array in ((".npy", values), (_KEYS, keys)):
            np.save(buffer := io.BytesIO(), array)
            self.store.write(name + suffix, buffer.getvalue())


def model_stamp(name: str) -> list[object]:
    """Changes when a local model's files do, without the cost of reading them."""
    files = sorted(Path(name).glob("*.*")) if Path(name).is_dir() else []
    return [name, *([file.name, file.stat().st_size, file.stat().st_mtime_ns] for file in files)]
