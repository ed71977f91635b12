"""What a pretrained model said of each text, kept for every study and every later night.

The cache is a folder of immutable shards. A reader opens only those that hold its rows, and computes again
the rows that are gone or damaged. Each request leaves a list of the keys that it wanted, which tells
retention what is still of use.
"""

import logging
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from tqdm import tqdm

from causal_tasks.home.cache_rows import CacheRows, RowPlaces
from causal_tasks.home.leases import claim, need
from causal_tasks.home.paths import CACHE
from causal_tasks.home.shards import KEYS, WANTED, Shard, as_bytes, discard, name_for, name_of, read_keys
from causal_tasks.store import Lost, Store, file_checksum

SHARD_ROWS = 32_768
_LISTINGS = 3

Model = Callable[[Sequence[str], Callable[[int], object]], np.ndarray]

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Cache:
    """`space` names the model's revision and precision: values from different ones never mix."""

    store: Store
    space: str

    @property
    def folder(self) -> str:
        return f"{CACHE}/{self.space}"

    def fill(self, texts: pd.DataFrame, load: Callable[[], Model], doing: str) -> int:
        """Run the model over the texts (`key`, `text`) that are not cached, and count them."""
        wanted = np.sort(texts["key"].to_numpy())
        request = name_for(self.folder, wanted) + WANTED
        need(request)
        claim(self.store, request, as_bytes(wanted))
        known = [shard.keys for shard in self.shards(mend=True)]
        missing = texts[~texts["key"].isin(np.concatenate(known))] if known else texts
        if missing.empty:
            return 0
        model = load()
        # Texts of similar length go together, so that batches need little padding.
        missing = missing.iloc[np.argsort(missing["text"].str.len().to_numpy(), kind="stable")]
        with tqdm(total=len(missing), desc=doing, unit=" clauses", disable=None, smoothing=0.05) as bar:
            for start in range(0, len(missing), SHARD_ROWS):
                shard = missing.iloc[start : start + SHARD_ROWS]
                values = model(shard["text"].tolist(), bar.update)
                Shard.write(self.store, self.folder, shard["key"].to_numpy(), values)
        return len(missing)

    def read(self, keys: np.ndarray, refill: "Callable[[], Cache] | None" = None) -> CacheRows:
        """A row for each of these distinct keys. If any is lost, `refill` gives a cache that has them all."""

        def locate(mend: bool) -> RowPlaces:
            try:
                return self._layout(keys, mend)
            except Lost:
                if refill is None:
                    raise
                return refill()._layout(keys, mend=False)

        return CacheRows(locate)

    def shards(self, mend: bool = False) -> list[Shard]:
        """The shards whose keys can be read. With `mend`, the others are deleted."""
        found = []
        for file in self.store.entries(self.folder):
            if file.key.endswith(KEYS) and (name := name_of(file)):
                with suppress(FileNotFoundError):  # Pruned since it was listed.
                    try:
                        found.append(Shard(self.store, name, read_keys(self.store, file)))
                    except Lost:
                        if mend:
                            self._give_up(name)
        return found

    def _layout(self, keys: np.ndarray, mend: bool) -> RowPlaces:
        """With `mend`, the values are verified now, and shards that fail are deleted."""
        wanted, files = pd.Index(keys), list[Callable[[], np.ndarray]]()
        shard, place = np.full((2, len(keys)), -1, dtype=np.int32)
        # A prune may move rows to a new shard while they are being listed.
        for _ in range(_LISTINGS):
            for each in self.shards():
                at = wanted.get_indexer(each.keys)
                if (useful := np.flatnonzero(at >= 0)).size and (not mend or self._sound(each)):
                    shard[at[useful]], place[at[useful]] = len(files), useful
                    files.append(each.values)
            if (shard >= 0).all():
                return RowPlaces(files, shard, place)
        raise Lost(f"Some texts are missing from {self.store.url(self.folder)}. Run this again.")

    def _sound(self, shard: Shard) -> bool:
        try:
            shard.values()
        except Lost:
            self._give_up(shard.name)
            return False
        return True

    def _give_up(self, name: str) -> None:
        log.warning("The shard %s cannot be trusted, so its rows are computed again", self.store.url(name))
        discard(self.store, [name])


def caches(store: Store) -> list[Cache]:
    folders = {file.key.rpartition("/")[0] for file in store.entries(CACHE) if name_of(file)}
    return [Cache(store, folder.removeprefix(f"{CACHE}/")) for folder in sorted(folders)]


def model_stamp(name: str) -> str:
    """A model's name and, if it is a local folder, its files' checksums, which every copy of it shares."""
    files = sorted(file for file in Path(name).glob("*.*") if file.is_file()) if Path(name).is_dir() else []
    return " ".join([name, *map(file_checksum, files)])
