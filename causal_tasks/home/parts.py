"""A snapshot's Parquet files. Each has its checksum in its name, and is verified when it is read."""

from functools import lru_cache
from pathlib import Path, PurePosixPath

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from causal_tasks.errors import Damaged
from causal_tasks.home.paths import Paths
from causal_tasks.store import Store, checksum, file_checksum
from causal_tasks.study import Study

REMEDY = (
    "Restore it from a backup. Or run the study again: it rebuilds what its sources still hold, though a "
    "source with `mode: append` then needs --mode replace, which drops the rest."
)
# The first release put eight random digits where the checksum is.
_RANDOM_DIGITS = 8


def write_part(store: Store, study: Study, folder: str, id: str, rows: pd.DataFrame) -> str:
    """Store the rows, and return the file's name relative to the study's folder."""
    content = rows.to_parquet(index=False, compression="zstd", row_group_size=50_000)
    name = f"{folder}/{id}-{checksum(content)}.parquet"
    store.write(Paths(study.name).part(name), content)
    return name


def part_path(store: Store, study: Study, name: str) -> Path:
    """Raises Damaged unless the file is as it was written."""
    key, written = Paths(study.name).part(name), PurePosixPath(name).stem.partition("-")[2]
    try:
        found = file_checksum(path := store.path(key))
    except FileNotFoundError:
        raise Damaged(store.complaint(key, REMEDY, missing=True)) from None
    if not (_decodes(path, found) if len(written) == _RANDOM_DIGITS else found == written):
        raise Damaged(store.complaint(key, REMEDY))
    return path


def damage_in(store: Store, study: Study, names: list[str]) -> Damaged | None:
    try:
        for name in names:
            part_path(store, study, name)
    except Damaged as error:
        return error
    return None


@lru_cache(maxsize=1024)
def _decodes(path: Path, checksum: str) -> bool:
    try:
        with pq.ParquetFile(path) as file:
            return bool(sum(len(batch) for batch in file.iter_batches()) == file.metadata.num_rows)
    except (pa.ArrowException, OSError):
        return False
