"""The files of a study's sources, as they stood when a read began."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import xxhash

from causal_tasks.bundle import PACKAGE, query
from causal_tasks.errors import InputError
from causal_tasks.ingest.limits import MAX_FILE_BYTES
from causal_tasks.ingest.tables import find_files, local_file
from causal_tasks.store import stamp
from causal_tasks.study import Study
from causal_tasks.study.sources import Source


class SourceBusy(InputError, ConnectionError):
    """A file was being written. As a ConnectionError, it is worth another try later."""


class SourceFiles:
    """`names` has the files of each source's pattern. With no study there are none."""

    def __init__(self, study: Study | None) -> None:
        self._study = study
        self._sources = [each for each in (study.sources if study else ()) if isinstance(each, Source)]
        self.names = {source.file: find_files(source.file) for source in self._sources}
        self._states = {name: _state(name) for names in self.names.values() for name in names}

    def fingerprint(self, erasures: list[str]) -> str | None:
        """A digest of the files, settings, erasures and code that a read depends on, or None for a site."""
        study = self._study
        if not (study and self._sources) or len(self._sources) < len(study.sources):
            return None
        settings = [source.model_dump(exclude={"file"}) for source in self._sources]
        said = (settings, study.columns, sorted(study.fields), study.quality.skip, study.quality.release)
        total = hashlib.sha256(f"{said}{erasures}{query('merge')}".encode())
        for path in [*sorted((PACKAGE / "ingest").rglob("*.py")), PACKAGE / "text" / "contacts.py"]:
            total.update(path.read_bytes())
        for source in self._sources:
            for name in self.names[source.file]:
                try:
                    if (path := local_file(name)).stat().st_size > MAX_FILE_BYTES:
                        return None  # The reader refuses it, and sooner than it could be hashed.
                    with path.open("rb") as file:
                        total.update(hashlib.file_digest(file, xxhash.xxh3_128).digest())
                except OSError as error:
                    raise InputError(
                        f"Cannot read {name}: {error.strerror}. Check its permissions."
                    ) from None
            total.update(b"\0")
        return total.hexdigest()

    @contextmanager
    def unchanged(self) -> Iterator[None]:
        """Neither a result nor an error can be trusted if it came from a file that changed meanwhile."""
        try:
            yield
        finally:
            for name, state in self._states.items():
                if _state(name) != state:
                    raise SourceBusy(f"{name} changed while it was being read. Run again once it is written.")


def _state(name: str) -> object:
    """The local copy of a file on S3 is named for its version, and stands for it."""
    with suppress(OSError):
        return local_file(name) if name.startswith("s3://") else stamp(local_file(name))
    return None
