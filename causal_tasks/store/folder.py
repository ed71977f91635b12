"""A home in a local folder. A file is written as a draft, flushed to disk, and only then given its name."""

import os
import secrets
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from causal_tasks.errors import InputError
from causal_tasks.store.base import Entry, Store, StoreUnavailable

DRAFT = ".draft-"
# Files whose names end so are for their owner alone.
SECRET = "-key.json"


@dataclass(frozen=True)
class FolderStore(Store):
    root: Path

    def url(self, key: str = "") -> str:
        return str(self.root / key)

    def path(self, key: str, version: str | None = None) -> Path:
        return self.root / key

    def local(self, name: str = "") -> Path:
        return self.root / name

    def exists(self, key: str) -> bool:
        return (self.root / key).is_file()

    def read(self, key: str) -> bytes:
        return (self.root / key).read_bytes()

    def entries(self, prefix: str) -> list[Entry]:
        found = []
        for folder, folders, names in os.walk(self.root / prefix):
            folders[:] = [name for name in folders if not name.startswith(".")]
            below = Path(folder).relative_to(self.root)
            for name in (name for name in names if not name.startswith(".")):
                with suppress(FileNotFoundError):  # Deleted since it was listed.
                    file = Path(folder, name).stat()
                    key = (below / name).as_posix()
                    found.append(Entry(key, file.st_size, file.st_mtime, f"{file.st_ino}-{file.st_mtime_ns}"))
        return sorted(found, key=lambda entry: entry.key)

    def write(self, key: str, content: bytes) -> None:
        self.write_chunks(key, [content])

    def write_chunks(self, key: str, chunks: Iterable[bytes]) -> None:
        with self._draft(key, chunks) as draft:
            draft.replace(self.root / key)

    def create(self, key: str, content: bytes) -> bool:
        with self._draft(key, [content]) as draft:
            try:
                os.link(draft, self.root / key)
            except FileExistsError:
                return False
        return True

    def write_if(self, key: str, content: bytes, may_replace: Callable[[], bool]) -> None:
        from filelock import FileLock

        with self._draft(key, [content]) as draft, FileLock(draft.with_name(".lock")):
            if not self.exists(key) or may_replace():
                draft.replace(self.root / key)

    def delete(self, keys: Sequence[str]) -> None:
        for key in keys:
            with self._writing(key):
                (self.root / key).unlink(missing_ok=True)

    def sweep(self, before: float) -> None:
        for folder, folders, names in os.walk(self.root, topdown=False):
            # Another run may finish its draft, or fill the folder, meanwhile.
            for path in (Path(folder, name) for name in [*folders, *names]):
                with suppress(OSError):
                    if path.is_dir() and path.stat().st_mtime < before:
                        path.rmdir()
                    elif path.name.startswith(DRAFT) and path.stat().st_mtime < before:
                        path.unlink()

    @contextmanager
    def _draft(self, key: str, chunks: Iterable[bytes]) -> Iterator[Path]:
        draft = (self.root / key).with_name(DRAFT + secrets.token_hex(8))
        with self._writing(key):
            draft.parent.mkdir(parents=True, exist_ok=True)
            draft.touch(0o600 if key.endswith(SECRET) else 0o666, exist_ok=False)
            try:
                with draft.open("wb") as file:
                    file.writelines(chunks)
                    file.flush()
                    os.fsync(file.fileno())
                yield draft
            finally:
                draft.unlink(missing_ok=True)

    @contextmanager
    def _writing(self, key: str) -> Iterator[None]:
        try:
            yield
        except StoreUnavailable:
            raise
        except OSError as error:
            raise InputError(
                f"Cannot write to {(self.root / key).parent}: {error.strerror}. "
                "Fix that, or choose another --home."
            ) from error
