"""What a pretrained model said of each text, kept for every study and every later night.

The cache is a folder of immutable shards, each a file of values and then a file of their keys. A reader
opens only the shards that hold its rows. Each request leaves a list of the keys that it wanted, which tells
retention what is still of use.
"""

import io
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import xxhash
from tqdm import tqdm

from causal_tasks.stages.cached import Cached, Layout
from causal_tasks.stages.leases import claim, need
from causal_tasks.store import Entry, Store

SHARD_ROWS = 32_768
# A shard is rewritten only when less than this share of it is wanted, which bounds both waste and copying.
MIN_WANTED_SHARE = 0.5
_ROOT = "cache/v1"
_KEYS = ".keys.npy"
_WANTED = ".wanted.npy"
_LISTINGS = 3

Model = Callable[[Sequence[str], Callable[[int], object]], np.ndarray]


@dataclass(frozen=True)
class Cache:
    """`space` names the model's revision and precision: values from different ones never mix."""

    store: Store
    space: str

    def fill(self, texts: pd.DataFrame, load: Callable[[], Model], doing: str) -> int:
        """Run the model over the texts (`key`, `text`) that are not cached, and count them."""
        wanted = np.sort(texts["key"].to_numpy())
        request = self._name(wanted) + _WANTED
        need(request)
        claim(self.store, request, _as_bytes(wanted))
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

    def read(self, keys: np.ndarray) -> Cached:
        """A row for each of these distinct keys. Raises LookupError if one is missing."""
        return Cached(lambda: self.layout(keys))

    def keep(
        self, wanted: np.ndarray, files: dict[str, Entry], before: float, dry_run: bool
    ) -> tuple[int, int]:
        """Drop unwanted rows from the shards made before that time. Counts the rows and the bytes."""
        rows = freed = 0
        sparse: list[tuple[str, np.ndarray, np.ndarray]] = []
        index = pd.Index(wanted)
        for name, keys in self._shards():
            useful = index.get_indexer(keys) >= 0
            pair = [files[key] for key in (name + _KEYS, f"{name}.npy") if key in files]
            if useful.mean() >= MIN_WANTED_SHARE or not pair or pair[0].modified >= before:
                continue
            rows += int((~useful).sum())
            freed += int(sum(file.size for file in pair) * (~useful).mean())
            if not dry_run:
                sparse.append((name, keys, useful))
            if sum(own.sum() for *_, own in sparse) >= SHARD_ROWS:
                self._merge(sparse)
                sparse = []
        self._merge(sparse)
        return rows, freed

    def _merge(self, shards: list[tuple[str, np.ndarray, np.ndarray]]) -> None:
        """Replace shards by one with their useful rows, which are never absent meanwhile."""
        merged = None
        if parts := [(name, keys, useful) for name, keys, useful in shards if useful.any()]:
            kept = np.concatenate([keys[useful] for _, keys, useful in parts])
            self._write(kept, np.concatenate([self._values(name)[useful] for name, _, useful in parts]))
            merged = self._name(kept)
        for suffix in (_KEYS, ".npy"):
            self.store.delete([name + suffix for name, *_ in shards if name != merged])

    def layout(self, keys: np.ndarray) -> Layout:
        wanted, files = pd.Index(keys), list[Callable[[], np.ndarray]]()
        shard, place = np.full((2, len(keys)), -1, dtype=np.int32)
        # A prune may move rows to a new shard while they are being listed.
        for _ in range(_LISTINGS):
            for name, own in self._shards():
                at = wanted.get_indexer(own)
                if (useful := np.flatnonzero(at >= 0)).size:
                    shard[at[useful]], place[at[useful]] = len(files), useful
                    files.append(partial(self._values, name))
            if (shard >= 0).all():
                return Layout(files, shard, place)
        raise LookupError(f"Some texts are missing from {self.store.url(self._folder)}")

    @property
    def _folder(self) -> str:
        return f"{_ROOT}/{self.space}"

    def _name(self, keys: np.ndarray) -> str:
        return f"{self._folder}/{xxhash.xxh3_128_hexdigest(keys.tobytes())}"

    def _values(self, name: str) -> np.ndarray:
        return np.load(self.store.path(f"{name}.npy"), mmap_mode="r")

    def _shards(self) -> list[tuple[str, np.ndarray]]:
        shards = []
        for file in self.store.entries(self._folder):
            if file.key.endswith(_KEYS):
                with suppress(FileNotFoundError):  # Pruned since it was listed.
                    shards.append((file.key.removesuffix(_KEYS), _load(self.store, file)))
        return shards

    def _write(self, keys: np.ndarray, values: np.ndarray) -> None:
        # Of two runs that encode the same texts, the first stands, so that no reader sees values change.
        name = self._name(keys)
        for suffix, array in ((".npy", values), (_KEYS, keys)):
            self.store.create(name + suffix, _as_bytes(array))


def cached_keys(store: Store, kind: str) -> np.ndarray:
    """The keys in every space whose name starts with `kind`."""
    files = [each for each in store.entries(_ROOT) if each.key.startswith(f"{_ROOT}/{kind}")]
    return np.concatenate(
        [np.empty(0, np.uint64), *(_load(store, each) for each in files if each.key.endswith(_KEYS))]
    )


def thin(store: Store, needed: set[str], recent: float, before: float, dry_run: bool) -> tuple[int, int]:
    """Keep the rows of requests that are `needed` or made since `recent`. Counts rows and bytes dropped."""
    spaces: dict[str, dict[str, Entry]] = defaultdict(dict)
    for file in store.entries(_ROOT):
        spaces[file.key.removeprefix(f"{_ROOT}/").rpartition("/")[0]][file.key] = file
    rows = freed = 0
    for space, files in spaces.items():
        wanted, doomed = None, []
        for key, file in files.items():
            if key.endswith(_WANTED) and (key in needed or file.modified >= recent):
                own = _load(store, file)
                wanted = own if wanted is None else pd.unique(np.concatenate([wanted, own]))
            elif key.endswith(_WANTED) or (
                # Values without keys are what a killed run left.
                not key.endswith(_KEYS)
                and key.removesuffix(".npy") + _KEYS not in files
                and file.modified < before
            ):
                doomed.append(file)
        if not dry_run:
            store.delete([file.key for file in doomed])
        dropped, size = Cache(store, space).keep(
            np.empty(0, np.uint64) if wanted is None else pd.unique(wanted), files, before, dry_run
        )
        rows, freed = rows + dropped, freed + size + sum(file.size for file in doomed)
    return rows, freed


def _load(store: Store, file: Entry) -> np.ndarray:
    return np.load(store.path(file.key, file.version))


def _as_bytes(array: np.ndarray) -> bytes:
    np.save(buffer := io.BytesIO(), array)
    return buffer.getvalue()


def model_stamp(name: str) -> list[object]:
    """Changes when a local model's files do, without the cost of reading them."""
    files = sorted(Path(name).glob("*.*")) if Path(name).is_dir() else []
    return [name, *([file.name, file.stat().st_size, file.stat().st_mtime_ns] for file in files)]
