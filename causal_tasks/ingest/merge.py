"""Rows to reviews, and reviews to what a snapshot stores. The queries are in `sql/`."""

import glob
import hashlib
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import pyarrow as pa

from causal_tasks.bundle import query
from causal_tasks.errors import InputError
from causal_tasks.ingest.language import languages
from causal_tasks.ingest.reasons import main_fault
from causal_tasks.ingest.scales import Scale
from causal_tasks.ingest.values import only

MAX_VERSIONS_PER_ID = 1.3
MIN_CLASHES = 20
MIN_FILE_CLASHES, MAX_FILE_CLASH_SHARE = 8, 0.8
# A quiet night may bring nothing but a few faulty rows. This many mean that the source has changed.
MIN_FAULTS = 20
COMPARED = ["identity", "review_id", "version", "source", "reading"]


@dataclass(frozen=True)
class Batch:
    """One read of every source. `reviews` and `held` have every stored column except `language`.

    Both are indexed by row number. Rows kept from earlier come first, and tonight's start at `first_read`.
    """

    reviews: pd.DataFrame
    quarantined: pd.DataFrame
    first_read: int
    duplicates: int
    scale: Scale
    held: pd.DataFrame = field(default_factory=pd.DataFrame)

    @property
    def accepted(self) -> int:
        return int((self.reviews.index >= self.first_read).sum())

    @property
    def held_tonight(self) -> int:
        return int((self.held.index >= self.first_read).sum())

    @property
    def fault(self) -> str | None:
        if not (count := len(self.quarantined)):
            return None
        return f"Rows that could not be used: {count:,}. {main_fault(self.quarantined, quotes=False)}"

    @cached_property
    def digest(self) -> str:
        """A hash of the content, which depends on neither the order of rows nor the secret key."""
        return digest_of(self.reviews["version"], self.scale)

    @cached_property
    def held_digest(self) -> str | None:
        return digest_of(self.held["version"], self.scale) if len(self.held) else None

    @cached_property
    def quarantine_digest(self) -> str:
        cells = self.quarantined.drop(columns=["origin", "line", "author"])
        return digest_of(pd.util.hash_pandas_object(cells, index=False).astype("str"), self.scale)

    def sample(self, size: int) -> pd.Series:
        """About that many texts, which depend on the content alone."""
        below = f"{min(size * 16**8 // max(len(self.reviews), 1), 16**8 - 1):08x}g"
        return only(self.reviews[["text"]], self.reviews["version"] < below)["text"]


def digest_of(hashes: pd.Series, scale: Scale) -> str:
    with _connect() as connection:
        connection.register("hashes", pa.table({"hash": hashes}))
        ordered = connection.sql("FROM hashes ORDER BY hash").to_arrow_table()["hash"]
    return hashlib.sha256(f"{scale}{''.join(ordered.to_numpy())}".encode()).hexdigest()[:32]


def _connect() -> duckdb.DuckDBPyConnection:
    # DuckDB has its own allocator, and cannot reuse what Arrow's has freed but kept.
    pa.default_memory_pool().release_unused()
    # No spill folder in the working directory, and no extension fetched behind the user's back.
    connection = duckdb.connect(config={"temp_directory": "", "autoinstall_known_extensions": False})
    connection.execute("SET enable_progress_bar = false")
    return connection


def keys(rows: pd.DataFrame) -> pd.DataFrame:
    """`key` hashes the fields that an edit leaves alone, and `whole` the entire row. Do not store either."""
    compared = rows[["id", "entity", "author", "date", "rating", "text"]]
    with _connect() as connection:
        connection.register("incoming", pa.Table.from_pandas(compared, preserve_index=False))
        found = connection.sql(query("keys")).to_arrow_table()
    return found.to_pandas(types_mapper={pa.uint64(): pd.UInt64Dtype()}.get).set_axis(rows.index)


def merge(
    now: list[pd.DataFrame],
    earlier: list[pd.DataFrame],
    quarantined: pd.DataFrame,
    scale: Scale,
    fields: tuple[str, ...],
) -> Batch:
    """One version of each review. A row that is read `now` replaces one that is kept from `earlier`."""
    rows, old = pd.concat([*earlier, *now], ignore_index=True), sum(map(len, earlier))
    if rows.empty and quarantined.empty:
        raise InputError("The sources hold no reviews. Check them, and any `start`, `end` or `where`.")
    if rows.empty or (len(rows) == old and len(quarantined) >= MIN_FAULTS):
        raise InputError(f"None of the {len(quarantined):,} rows can be used. {main_fault(quarantined)}")
    files = pd.factorize(rows.pop("origin"))[0]
    rows = rows.assign(file=files - (files[:old].max() + 1 if old else 0), place=rows.index)
    with _connect() as connection:
        connection.register("incoming", pa.Table.from_pandas(rows, preserve_index=False))
        kept = connection.sql(query("merge"), params={"fields": repr(fields)}).to_arrow_table().to_pandas()
    kept = kept.set_index("place").rename_axis(None)
    _refuse_shared_ids(kept.pop("versions")[rows["id"].notna()], rows[["id", "file"]])
    reviews = rows.drop(columns=["id", "file", "place"]).assign(has_id=rows["id"].notna())
    reviews = only(reviews, reviews.index.isin(kept.index))
    duplicates = len(rows) - old - int(np.sum(kept.index >= old))
    return Batch(pd.concat([kept, reviews], axis=1), quarantined, old, duplicates, scale)


def _refuse_shared_ids(versions: pd.Series, rows: pd.DataFrame) -> None:
    """A product's id, or row numbers that restart in each file, would silently discard reviews.

    Each file is judged by itself too, or a long history would hide a night whose ids are all taken.
    """
    shared = rows["id"].isin(rows["id"][versions.index[versions > 1]])
    files = shared[rows["file"] >= 0].groupby(rows["file"]).agg(["sum", "mean"])
    restarts = ((files["sum"] >= MIN_FILE_CLASHES) & (files["mean"] >= MAX_FILE_CLASH_SHARE)).any()
    if restarts or (versions.mean() > MAX_VERSIONS_PER_ID and (versions - 1).sum() >= MIN_CLASHES):
        raise InputError(
            f"The id column does not identify reviews: {versions[versions > 1].sum():,} different ones share "
            f"{(versions > 1).sum():,} ids. Name the right column in `columns: {{id: NAME}}`, or none with "
            '`id: ""`.'
        )


def differences(reviews: pd.DataFrame, parts: list[Path]) -> pd.DataFrame:
    """Each `identity` that differs between `reviews` and the stored `parts`, with its `place` in `reviews`.

    A removed review has no place. A review `is_new` if `parts` lack its `review_id`.
    """
    with _connect() as connection:
        connection.register("previous", _replay(connection, parts, COMPARED))
        connection.register("merged", pa.Table.from_pandas(reviews[COMPARED].reset_index(names="place")))
        return connection.sql(query("changes")).to_arrow_table().to_pandas()


def changes(reviews: pd.DataFrame, differing: pd.DataFrame | None) -> pd.DataFrame:
    """What to store: new and edited rows whole, removed ones with no version. With None, all are new."""
    removed = reviews[["identity"]].iloc[:0]
    if differing is not None:
        removed = differing.loc[differing["place"].isna(), ["identity"]]
        reviews = only(reviews, reviews.index.isin(differing["place"]))
    reviews = reviews.assign(language=languages(reviews["text"]))
    return pd.concat([reviews, removed], ignore_index=True) if len(removed) else reviews


def replay(parts: list[Path], columns: list[str]) -> pd.DataFrame:
    """The reviews that `parts` add up to, in no particular order."""
    with _connect() as connection:
        return _replay(connection, parts, columns).select(columns).to_pandas()


def _replay(connection: duckdb.DuckDBPyConnection, parts: list[Path], columns: list[str]) -> pa.Table:
    # DuckDB takes every path for a glob, and a home may have brackets in its name.
    values = {"parts": [glob.escape(str(part)) for part in parts], "columns": columns}
    return connection.sql(query("snapshot"), params=values).to_arrow_table()
