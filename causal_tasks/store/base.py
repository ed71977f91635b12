"""What every kind of home offers."""

import json
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from causal_tasks.errors import Damaged, InputError
from causal_tasks.store.damage import checksum, complaint

FORMAT_VERSION = 2


class StoreUnavailable(InputError, ConnectionError):
    """The store did not answer. As a ConnectionError, it is worth another try later."""


class DiskFull(InputError):
    """A write failed for want of room."""


@dataclass(frozen=True)
class Entry:
    """`modified` is in Unix time, by the store's clock. `version` changes whenever the content does."""

    key: str
    size: int
    modified: float
    version: str


class Store(ABC):
    """Keys are relative paths with forward slashes. Reading an absent key raises FileNotFoundError."""

    @abstractmethod
    def url(self, key: str = "") -> str:
        """Where a person finds the file."""

    @abstractmethod
    def path(self, key: str, version: str | None = None) -> Path:
        """A local file with the key's content, only to be read. A listed `version` can save a request."""

    @abstractmethod
    def local(self, name: str = "") -> Path:
        """The place of a folder on this machine that belongs to the home, for what cannot live on S3."""

    @abstractmethod
    def exists(self, key: str) -> bool: ...

    @abstractmethod
    def read(self, key: str) -> bytes: ...

    @abstractmethod
    def entries(self, prefix: str) -> list[Entry]:
        """Every file below the folder `prefix`, in order of key."""

    @abstractmethod
    def write(self, key: str, content: bytes) -> None: ...

    @abstractmethod
    def create(self, key: str, content: bytes) -> bool:
        """Write only if the key is free. Of several writers at once, exactly one gets True."""

    @abstractmethod
    def write_if(self, key: str, content: bytes, may_replace: Callable[[], bool]) -> None:
        """Write if the key is free, or if `may_replace` says so of the very content that gets replaced."""

    @abstractmethod
    def delete(self, keys: Sequence[str]) -> None:
        """An absent key is no error."""

    @abstractmethod
    def sweep(self, before: float, folders: Sequence[str], made: str) -> None:
        """Remove this machine's leftovers that last changed before that Unix time.

        They are outdated copies and, below `folders`, drafts and the empty folders whose keys match `made`.
        """

    def keys(self, prefix: str) -> list[str]:
        """Every key below the folder `prefix`, sorted."""
        return [entry.key for entry in self.entries(prefix)]

    def complaint(self, key: str, remedy: str | None = None, missing: bool = False) -> str:
        """What to tell the owner of a damaged file. Each kind of file has a remedy by default."""
        return complaint(self.url(key), key, remedy, missing)

    def read_json(self, key: str, remedy: str | None = None) -> dict[str, Any]:
        """The fields that `document` was given. Raises Damaged if the file holds anything else."""
        content = self.read(key)
        try:
            found = json.loads(content)
        except ValueError:
            found = None
        if not isinstance(found, dict) or not isinstance(version := found.get("format"), int):
            raise Damaged(self.complaint(key, remedy))
        if version > FORMAT_VERSION:
            raise InputError(
                f"{self.url(key)} has format {version}, and this whystars reads up to {FORMAT_VERSION}. "
                "Upgrade whystars."
            )
        written = found.pop("checksum", None)
        # Format 1 has no checksums.
        if (written or version != 1) and written != _checksum(found):
            raise Damaged(self.complaint(key, remedy))
        del found["format"]
        return found


def document(fields: dict[str, Any]) -> bytes:
    """A stored JSON document. It carries `format` and `checksum`, so no field may have those names."""
    fields = {"format": FORMAT_VERSION, **fields}
    return json.dumps(fields | {"checksum": _checksum(fields)}, indent=1, allow_nan=False).encode()


def _checksum(fields: dict[str, Any]) -> str:
    return checksum(json.dumps(fields).encode())
