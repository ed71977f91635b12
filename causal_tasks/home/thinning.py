"""Taking rows out of the cache: those that nothing wants any more, and those of erased reviews."""

from collections.abc import Iterable
from contextlib import suppress

import numpy as np
import pandas as pd

from causal_tasks.home import cache
from causal_tasks.home.cache import Cache, caches
from causal_tasks.home.shards import KEYS, VALUES, WANTED, Shard, discard, name_of, read_keys
from causal_tasks.store import DiskFull, Entry, Lost, Store

# A shard is rewritten only when less than this share of it is wanted, which bounds both waste and copying.
MIN_WANTED_SHARE = 0.5

# A shard, and which of its rows stay.
_Thinned = tuple[Shard, np.ndarray]


def thin(store: Store, needed: set[str], recent: float, before: float, dry_run: bool) -> tuple[int, int]:
    """Keep the rows of requests that are `needed` or made since `recent`, and shards made since `before`.

    Returns the number of rows and of bytes that were dropped.
    """
    rows = freed = 0
    for own in caches(store):
        files = {file.key: file for file in store.entries(own.folder) if name_of(file)}
        requests = [file for key, file in files.items() if key.endswith(WANTED)]
        live = [file for file in requests if file.key in needed or file.modified >= recent]
        shards = own.shards()
        doomed = list(set(requests) - set(live))
        doomed += [file for file in _strays(files.values(), shards) if file.modified < before]
        if not dry_run:
            store.delete([file.key for file in doomed])
        freed += sum(file.size for file in doomed)
        wanted, sparse = pd.Index(wanted_by(store, live)), []
        for shard in shards:
            useful, listed = wanted.get_indexer(shard.keys) >= 0, files.get(shard.name + KEYS)
            if useful.mean() < MIN_WANTED_SHARE and listed and listed.modified < before:
                sparse.append((shard, useful))
        for batch in _batches(sparse):
            with suppress(DiskFull):  # These wait for a prune that has the room to copy their rows.
                if not dry_run:
                    _replace(own, batch)
                for shard, useful in batch:
                    size = sum(
                        files[key].size for key in files.keys() & {shard.name + KEYS, shard.name + VALUES}
                    )
                    rows, freed = rows + int((~useful).sum()), freed + int(size * (~useful).mean())
    return rows, freed


def drop(store: Store, keys: np.ndarray) -> None:
    """Remove these keys' rows from every space. A file whose keys cannot be read is deleted whole."""
    for own in caches(store):
        files = [file for file in store.entries(own.folder) if name_of(file)]
        shards = own.shards()
        store.delete([file.key for file in _strays(files, shards)])
        for shard in shards:
            if (erased := np.isin(shard.keys, keys)).any():
                _replace(own, [(shard, ~erased)])


def wanted_by(store: Store, requests: Iterable[Entry]) -> np.ndarray:
    """The distinct keys in these requests. A damaged one is skipped, since rows can be computed again."""
    wanted = np.empty(0, np.uint64)
    for request in requests:
        with suppress(FileNotFoundError):
            wanted = pd.unique(np.concatenate([wanted, read_keys(store, request)]))
    return wanted


def _strays(files: Iterable[Entry], shards: list[Shard]) -> list[Entry]:
    """Values without keys, which a killed run left, and shards whose keys are damaged."""
    names = {shard.name for shard in shards}
    return [file for file in files if not file.key.endswith(WANTED) and name_of(file) not in names]


def _batches(sparse: list[_Thinned]) -> list[list[_Thinned]]:
    """Groups that each fill about one shard. The first has no rows to copy, so it frees room for others."""
    batches, rows = [[each for each in sparse if not each[1].any()]], cache.SHARD_ROWS
    for shard, useful in sparse:
        if useful.any():
            if rows >= cache.SHARD_ROWS:
                batches, rows = [*batches, []], 0
            batches[-1].append((shard, useful))
            rows += useful.sum()
    return batches


def _replace(own: Cache, shards: list[_Thinned]) -> None:
    """Write the shards' useful rows into one new shard, and only then delete the old ones."""
    keys, values, merged = [], [], None
    for shard, useful in shards:
        if useful.any():
            with suppress(Lost):  # A copy would give damaged rows a checksum that fits them.
                values.append(shard.values()[useful])
                keys.append(shard.keys[useful])
    if keys:
        merged = Shard.write(own.store, own.folder, np.concatenate(keys), np.concatenate(values))
    discard(own.store, [shard.name for shard, _ in shards if shard.name != merged])
