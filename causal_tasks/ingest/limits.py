"""How much a file may hold. Sizes are checked before anything of that size is in memory."""

import gzip
import os
from pathlib import Path

from causal_tasks.errors import InputError

MAX_FILE_BYTES = 2_000_000_000
MAX_EXPANSION = 100
FREE_EXPANSION_BYTES = 100_000_000
MAX_WORKBOOK_MEMORY = 850_000_000
MAX_COLUMNS = 2_000
MAX_RECORD_CHARACTERS = 32_000_000
MAX_RECORD_BRACKETS = 1_000_000
MAX_REVIEW_CHARACTERS = 100_000
MAX_NESTING = 32
_DEFLATE_BEST = 1_032


def allowance(path: Path) -> int:
    """The bytes that this file may unpack to."""
    if (size := path.stat().st_size) > MAX_FILE_BYTES:
        raise InputError(
            f"it has {size:,} bytes, and the limit is {MAX_FILE_BYTES:,}. Split it, and use a glob."
        )
    return min(MAX_FILE_BYTES, max(FREE_EXPANSION_BYTES, MAX_EXPANSION * size))


def check_unpacked(size: int, allowed: int) -> None:
    if size > allowed:
        raise InputError(
            f"it unpacks to over {allowed:,} bytes, the limit for a file of its size. "
            "If it is sound, split it or save it as plain CSV."
        )


def check_columns(count: int) -> None:
    if count > MAX_COLUMNS:
        raise InputError(f"it has over {MAX_COLUMNS:,} columns, which is the limit. Remove some.")


def gunzip(path: Path, target: Path, allowed: int) -> Path:
    with path.open("rb") as packed, target.open("wb") as unpacked:
        # Unless the file is cut short, its last four bytes give the unpacked size without any unpacking.
        size = packed.seek(max(path.stat().st_size - 4, 0), os.SEEK_SET)
        if MAX_FILE_BYTES < int.from_bytes(packed.read(4), "little") <= _DEFLATE_BEST * size:
            raise InputError(
                f"it unpacks to over {MAX_FILE_BYTES:,} bytes, which is the limit, or it is cut short. "
                "Split it, or export it again."
            )
        packed.seek(0)
        with gzip.open(packed) as stream:
            while block := stream.read(1 << 20):
                unpacked.write(block)
                check_unpacked(unpacked.tell(), allowed)
    return target
