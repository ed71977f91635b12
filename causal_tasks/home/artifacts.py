"""A stage's finished work: a folder of files, and a manifest with a summary and each file's checksum."""

import io
import secrets
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Self, TypeAlias, TypeVar

import numpy as np
import pandas as pd
from pydantic import TypeAdapter
from safetensors import SafetensorError
from safetensors import numpy as safetensors

from causal_tasks.errors import Damaged, NotEstimable
from causal_tasks.home.paths import MANIFEST
from causal_tasks.store import Lost, Store, checksum, document, file_checksum

# Format 1 has no checksums, so there a file's end has to show that it is whole.
_ENDINGS = {".html": b"</html>", ".parquet": b"PAR1", ".json": b"}"}

# If a stage raised NotEstimable, its summary has only this key, with the reason.
REFUSED = "not_estimable"

Kind = TypeVar("Kind")
Content: TypeAlias = bytes | pd.DataFrame | dict[str, np.ndarray]


@dataclass(frozen=True)
class Output:
    """What a stage made: a small result, which is stored as JSON, and files by name."""

    result: Any
    files: dict[str, Content] = field(default_factory=dict)


@dataclass(frozen=True)
class Artifact:
    """`fresh` means that this job made it, and `files` is the folder that holds its files.

    Reading a file that is damaged or absent raises Lost.
    """

    store: Store
    folder: str
    key: str
    summary: dict[str, Any]
    files: str
    checksums: dict[str, str]
    fresh: bool = False

    @classmethod
    def open(cls, store: Store, folder: str, fresh: bool = False) -> Self:
        try:
            manifest = store.read_json(f"{folder}/{MANIFEST}")
        except (Damaged, FileNotFoundError) as error:
            missing = isinstance(error, FileNotFoundError)
            raise Lost(store.complaint(f"{folder}/{MANIFEST}", missing=missing)) from None
        files = f"{folder}/{manifest['attempt']}" if "attempt" in manifest else folder
        key, checksums = folder.rpartition("/")[2], manifest.get("checksums", {})
        return cls(store, folder, key, manifest["summary"], files, checksums, fresh)

    def result(self, kind: type[Kind]) -> Kind:
        """The stage's result. Raises NotEstimable if the stage did."""
        if REFUSED in self.summary:
            raise NotEstimable(self.summary[REFUSED])
        return TypeAdapter(kind).validate_python(self.summary)

    def verified(self) -> Self:
        for name in self.checksums:
            self.path(name)
        return self

    def path(self, name: str) -> Path:
        key, written = f"{self.files}/{name}", self.checksums.get(name)
        try:
            path = self.store.path(key)
            if file_checksum(path) == written if written else _looks_whole(path):
                return path
        except FileNotFoundError:
            raise Lost(self.store.complaint(key, missing=True)) from None
        raise Lost(self.store.complaint(key))

    def url(self, name: str) -> str:
        """The file is verified first, so that nobody is sent to a damaged one."""
        self.path(name)
        return self.store.url(f"{self.files}/{name}")

    def table(self, name: str, columns: list[str] | None = None) -> pd.DataFrame:
        return pd.read_parquet(self.path(name), columns=columns)

    def arrays(self, name: str) -> dict[str, np.ndarray]:
        return safetensors.load_file(self.path(name))


def finished(store: Store, below: str) -> list[str]:
    """The folders of the artifacts that have a manifest, in the order that they were made."""
    files = sorted(store.entries(below), key=lambda each: each.modified)
    return [file.key.removesuffix(f"/{MANIFEST}") for file in files if file.key.endswith(f"/{MANIFEST}")]


def save(store: Store, folder: str, output: Output, snapshot: str, needs: set[str]) -> None:
    """Each attempt writes files of its own. The first to create the manifest is the one that all read."""
    attempt, checksums = secrets.token_hex(4), {}
    for name, content in output.files.items():
        store.write(f"{folder}/{attempt}/{name}", written := _as_bytes(content))
        checksums[name] = checksum(written)
    manifest = {
        "snapshot": snapshot,
        "attempt": attempt,
        "checksums": checksums,
        "needs": sorted(needs),
        "summary": output.result if isinstance(output.result, dict) else asdict(output.result),
    }
    if not store.create(f"{folder}/{MANIFEST}", document(manifest)):
        store.delete([f"{folder}/{attempt}/{name}" for name in checksums])


def _as_bytes(content: Content) -> bytes:
    if isinstance(content, pd.DataFrame):
        # A dictionary of numbers, or of texts that are all distinct, takes long to make and saves nothing.
        content.to_parquet(buffer := io.BytesIO(), index=False, compression="zstd", use_dictionary=False)
        return buffer.getvalue()
    if isinstance(content, dict):
        return safetensors.save({name: np.asarray(value, order="C") for name, value in content.items()})
    return content


def _looks_whole(path: Path) -> bool:
    content = path.read_bytes()
    if path.suffix == ".safetensors":
        try:
            return bool(safetensors.load(content))
        except SafetensorError:
            return False
    return (
        content.endswith(b"\n")
        if path.suffix == ".csv"
        else content.rstrip().endswith(_ENDINGS.get(path.suffix, b""))
    )
