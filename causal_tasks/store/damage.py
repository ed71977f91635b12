"""Telling that a file is not what was written, and what its owner can then do."""

import re
from functools import lru_cache
from pathlib import Path

import xxhash

from causal_tasks.errors import Damaged

_CHUNK_BYTES = 1 << 20
_RESTORE = "Restore it from a backup"
# By the key below the study's folder, or else below the home. The first that matches applies.
_REMEDIES = {
    r"author-key\.json": f"{_RESTORE}. Without it, no reviewer can be matched to their earlier reviews, so "
    "the only other way on is a new `name` for the study.",
    r"pins/": f"{_RESTORE}, or delete it, and the next run makes that choice again.",
    r"audits/": "Run `whystars audit` again, or delete it, and verdicts go without the audit's checks.",
    r"history/": f"{_RESTORE}, or delete it, and the trend goes without that night.",
    r"alerts/|announced/": f"{_RESTORE}, or delete it, and an alert may be sent a second time.",
    r"unlogged/": "Its name ends in the key of its result.",
    r"published\.json|orders/|cache/": "Run the study again, which replaces it.",
    r"\w+/[0-9a-f]{20}/": "Run the study again, with --as-of if that is an earlier night's work.",
    r"": f"{_RESTORE}.",
}


class Lost(Damaged, FileNotFoundError):
    """A damaged file that can be made again. Whatever can do without an absent file can do without this."""


def complaint(url: str, key: str, remedy: str | None = None, missing: bool = False) -> str:
    """The message that names a damaged file and, unless given one, the remedy for its kind."""
    kind = re.sub(r"^studies/[^/]+/", "", key)
    remedy = remedy or next(text for pattern, text in _REMEDIES.items() if re.match(pattern, kind))
    return f"{url} is {'missing' if missing else 'damaged'}. {remedy}"


def checksum(content: bytes) -> str:
    return xxhash.xxh3_64_hexdigest(content)


def file_checksum(path: Path) -> str:
    """The `checksum` of a file's content. A process reads the file again only if it has changed."""
    return _file_checksum(path, stamp(path))


def stamp(path: Path) -> tuple[int, ...]:
    """Changes whenever the file is written or replaced."""
    found = path.stat()
    return found.st_ino, found.st_size, found.st_mtime_ns, found.st_ctime_ns


@lru_cache(maxsize=1 << 14)
def _file_checksum(path: Path, stamp: tuple[int, ...]) -> str:
    digest = xxhash.xxh3_64()
    with path.open("rb") as file:
        while chunk := file.read(_CHUNK_BYTES):
            digest.update(chunk)
    return digest.hexdigest()
