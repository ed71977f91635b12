"""The home: a folder of files, each of which appears whole or not at all."""

import json
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from causal_tasks.errors import InputError

DEFAULT_HOME = ".whystars"
FORMAT_VERSION = 1


@dataclass(frozen=True)
class Store:
    """Keys are relative paths with forward slashes."""

    root: Path

    def url(self, key: str = "") -> str:
        """Where a person finds the file."""
        return str(self.root / key)

    def path(self, key: str) -> Path:
        """A local file with the key's content, for libraries that read from disk."""
        return self.root / key

    def exists(self, key: str) -> bool:
        return (self.root / key).is_file()

    def read(self, key: str) -> bytes:
        return (self.root / key).read_bytes()

    def keys(self, prefix: str) -> list[str]:
        """Every key below the folder `prefix`, sorted."""
        found = (self.root / prefix).rglob("[!.]*")
        return sorted(path.relative_to(self.root).as_posix() for path in found if path.is_file())

    def write(self, key: str, content: bytes) -> None:
        with self._draft(key, content) as draft:
            draft.replace(self.root / key)

    def create(self, key: str, content: bytes) -> bool:
        """Write only if the key is free. Of several writers at once, exactly one gets True."""
        with self._draft(key, content) as draft:
            try:
                os.link(draft, self.root / key)
            except FileExistsError:
                return False
        return True

    def read_json(self, key: str) -> dict[str, Any]:
        """A document written by `document`, without its format version."""
        found: dict[str, Any] = json.loads(self.read(key))
        if (version := found.pop("format")) > FORMAT_VERSION:
            raise InputError(
                f"{self.url(key)} has format {version}, and this whystars reads up to {FORMAT_VERSION}. "
                "Upgrade whystars."
            )
        return found

    @contextmanager
    def _draft(self, key: str, content: bytes) -> Iterator[Path]:
        folder = (self.root / key).parent
        try:
            folder.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=folder, prefix=".draft-") as scratch:
                draft = Path(scratch, ".draft")
                with draft.open("wb") as file:
                    file.write(content)
                    file.flush()
                    os.fsync(file.fileno())
                yield draft
        except OSError as error:
            raise InputError(
                f"Cannot write to {folder}: {error.strerror}. Fix that, or choose another --home."
            ) from error


def document(fields: dict[str, Any]) -> bytes:
    """A stored JSON document, which always carries the format's version."""
    return json.dumps({"format": FORMAT_VERSION, **fields}, indent=1, allow_nan=False).encode()


def open_store(home: str | Path = DEFAULT_HOME) -> Store:
    if "://" in str(home):
        raise InputError(f"The home {home} is not a local folder. Give --home a folder.")
    return Store(Path(home).expanduser().resolve())
