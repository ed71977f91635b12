"""The home: files in a folder or on S3, each of which appears whole or not at all."""

from pathlib import Path

from causal_tasks.errors import InputError
from causal_tasks.store.base import DiskFull, Entry, Store, StoreUnavailable, document
from causal_tasks.store.damage import Lost, checksum, file_checksum, stamp
from causal_tasks.store.folder import FolderStore
from causal_tasks.store.s3 import drop_fetched, fetch, matching, open_bucket

__all__ = [
    "DEFAULT_HOME",
    "DiskFull",
    "Entry",
    "FolderStore",
    "Lost",
    "Store",
    "StoreUnavailable",
    "checksum",
    "document",
    "drop_fetched",
    "fetch",
    "file_checksum",
    "matching",
    "open_store",
    "stamp",
]

DEFAULT_HOME = ".whystars"


def open_store(home: str | Path = DEFAULT_HOME) -> Store:
    scheme, separator, _ = str(home).strip().partition("://")
    if not separator:
        return FolderStore(Path(home).expanduser().resolve())
    if scheme.lower() != "s3":
        raise InputError(f"A home cannot be on {scheme}://. Give --home a folder or s3://BUCKET/PREFIX.")
    return open_bucket(str(home))
