"""A home in a local folder. A file is written as a draft, flushed to disk, and only then given its name."""

import errno
import os
import re
import secrets
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from causal_tasks.errors import InputError
from causal_tasks.store.base import DiskFull, Entry, Store, StoreUnavailable

DRAFT = ".draft-"
_DRAFT_NAME = re.compile(re.escape(DRAFT) + "[0-9a-f]{16}")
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
        with self._draft(key, [content]) as draft, FileLock(draft.with_name(".lock")):
            if not self.exists(key) or may_replace():
                draft.replace(self.root / key)

    def delete(self, keys: Sequence[str]) -> None:
        for key in keys:
            with self._writing(key):
                (self.root / key).unlink(missing_ok=True)

    def sweep(self, before: float, folders: Sequence[str], made: str) -> None:
        for top in folders:
            for folder, inner, names in os.walk(self.root / top, topdown=False):
                below = Path(folder).relative_to(self.root)
                doomed = [name for name in names if _DRAFT_NAME.fullmatch(name)]
                doomed += [name for name in inner if re.fullmatch(made, (below / name).as_posix())]
                for path in (Path(folder, name) for name in doomed):
                    # Another run may finish its draft, or fill the folder, meanwhile.
                    with suppress(OSError):
                        if path.stat().st_mtime < before:
                            (os.rmdir if path.is_dir() else os.unlink)(path)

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
            full = error.errno in (errno.ENOSPC, errno.EDQUOT)
            remedy = "Make room, which `whystars prune` can do" if full else "Fix that"
            raise (DiskFull if full else InputError)(
                f"Cannot write to {(self.root / key).parent}: {error.strerror}. "
                f"{remedy}, or choose another --home."
            ) from error
