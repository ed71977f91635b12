"""The cache's files, each of which is verified before it is read.

A shard is a file of values and then a file of their keys. A list of keys is named by its own digest, and a
file of values ends in a checksum. Reading a damaged or absent file raises Lost.
"""

import io
import re
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

import numpy as np
import xxhash

from causal_tasks.store import Entry, Lost, Store, stamp

KEYS, VALUES, WANTED = ".keys.npy", ".npy", ".wanted.npy"
_FILE = re.compile(r"(.+/[0-9a-f]{32})(\.keys|\.wanted)?\.npy")
# Half of a disk's smallest sector.
_BLANK = bytes(256)


@dataclass(frozen=True)
class Shard:
    """`name` is the store's key of both files, without their endings."""

    store: Store
    name: str
    keys: np.ndarray = field(repr=False)

    @classmethod
    def write(cls, store: Store, folder: str, keys: np.ndarray, values: np.ndarray) -> str:
        # Of two runs that encode the same texts, the first stands, so that no reader sees values change.
        name, content = name_for(folder, keys), as_bytes(values)
        store.create(name + VALUES, content + xxhash.xxh3_64_digest(content))
        store.create(name + KEYS, as_bytes(keys))
        return name

    def values(self) -> np.ndarray:
        key = self.name + VALUES
        try:
            path = self.store.path(key)
            if _intact(path, stamp(path)) and len(values := np.load(path, mmap_mode="r")) == len(self.keys):
                return np.asarray(values)
        except FileNotFoundError:
            raise Lost(self.store.complaint(key, missing=True)) from None
        raise Lost(self.store.complaint(key))


def discard(store: Store, names: list[str]) -> None:
    """Keys first, so that no shard is listed without its values."""
    for ending in (KEYS, VALUES):
        store.delete([name + ending for name in names])


def name_for(folder: str, keys: np.ndarray) -> str:
    return f"{folder}/{xxhash.xxh3_128_hexdigest(keys.tobytes())}"


def name_of(file: Entry) -> str | None:
    """The name of its shard or request, or None if the file is not the cache's."""
    return found[1] if (found := _FILE.fullmatch(file.key)) else None


def read_keys(store: Store, file: Entry) -> np.ndarray:
    """A shard's keys, or those that a request wanted."""
    keys = _mapped(store.path(file.key, file.version))
    if keys is None or name_for(file.key.rpartition("/")[0], keys) != name_of(file):
        raise Lost(store.complaint(file.key))
    return np.array(keys)


def as_bytes(array: np.ndarray) -> bytes:
    np.save(buffer := io.BytesIO(), array)
    return buffer.getvalue()


def _mapped(path: Path) -> np.memmap | None:
    try:
        return np.lib.format.open_memmap(path, mode="r")
    except OSError:
        raise
    except Exception:  # A broken header raises whatever Python's own parser does.
        return None


@lru_cache(maxsize=1 << 14)
def _intact(path: Path, stamp: tuple[int, ...]) -> bool:
    """A process reads each file once for this, unless its `stamp` changes."""
    if (values := _mapped(path)) is None:
        return False
    content, end = np.memmap(path, np.uint8, "r"), values.offset + values.nbytes
    if end == len(content):
        return _plausible(values)
    return xxhash.xxh3_64_digest(content[:end].data) == content[end:].tobytes()


def _plausible(values: np.ndarray) -> bool:
    """For format 1, which has no checksum. A false alarm costs only the time to compute the rows again."""
    # Vectors and tones lie within one of zero. The bits of positive floats sort as they do, and much faster.
    bits, one = (np.asarray(each, values.dtype).view(f"u{values.itemsize}") for each in (values, 1))
    sizes = bits & (np.iinfo(bits.dtype).max >> 1)
    return bool(sizes.max() <= one and sizes.flat[-1] and _BLANK not in values.tobytes())
