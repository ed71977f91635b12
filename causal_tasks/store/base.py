"""What every kind of home offers."""

import json
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from causal_tasks.errors import InputError

FORMAT_VERSION = 1


class StoreUnavailable(InputError, ConnectionError):
    """The store did not answer. As a ConnectionError, it is worth another try later."""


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
    def sweep(self, before: float) -> None:
        """Remove this machine's drafts and outdated copies, if last changed before that Unix time."""

    def keys(self, prefix: str) -> list[str]:
        """Every key below the folder `prefix`, sorted."""
        return [entry.key for entry in self.entries(prefix)]

    def read_json(self, key: str) -> dict[str, Any]:
        """A document written by `document`, without its format version."""
        found: dict[str, Any] = json.loads(self.read(key))
        if (version := found.pop("format")) > FORMAT_VERSION:
            raise InputError(
                f"{self.url(key)} has format {version}, and this whystars reads up to {FORMAT_VERSION}. "
                "Upgrade whystars."
            )
        return found


def document(fields: dict[str, Any]) -> bytes:
    """A stored JSON document, which always carries the format's version."""
    return json.dumps({"format": FORMAT_VERSION, **fields}, indent=1, allow_nan=False).encode()
