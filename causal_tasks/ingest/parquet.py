"""Parquet, measured before it is read: a few bytes can stand for one long text a billion times."""

from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from causal_tasks.ingest.limits import check_columns, check_unpacked

BYTES_PER_VALUE = 8


def read_parquet(path: Path, allowed: int) -> pd.DataFrame:
    """Nested fields become columns with dotted names, as in JSON."""
    _check_size(path, allowed)
    with pq.ParquetFile(path) as file:
        table = file.read()
    while any(pa.types.is_struct(kind) for kind in table.schema.types):
        table = table.flatten()
    frame = table.to_pandas()
    # As floats, long ids in a column with gaps would lose their last digits.
    for name, column in zip(table.column_names, table.columns, strict=True):
        if pa.types.is_integer(column.type) and column.null_count and name in frame:
            frame[name] = pd.arrays.ArrowExtensionArray(column)
    return frame


def _check_size(path: Path, allowed: int) -> None:
    metadata = pq.read_metadata(path)
    check_columns(metadata.num_columns)
    size, stored, texts = 0, 0, {}
    for place in range(metadata.num_columns):
        column = metadata.schema.column(place)
        chunks = [metadata.row_group(group).column(place) for group in range(metadata.num_row_groups)]
        size += sum(chunk.num_values for chunk in chunks) * max(BYTES_PER_VALUE, column.length)
        stored += sum(chunk.total_uncompressed_size for chunk in chunks)
        if column.physical_type == "BYTE_ARRAY":
            texts[column.path] = any(code.startswith("DELTA") for chunk in chunks for code in chunk.encodings)
    check_unpacked(max(size, stored), allowed)
    for name, is_delta in texts.items():
        # Read as a dictionary, a repeated text is held once. Delta encodings cannot be, so take few rows.
        with pq.ParquetFile(path, metadata=metadata, read_dictionary=None if is_delta else [name]) as file:
            for group in range(metadata.num_row_groups):
                for batch in file.iter_batches(64 if is_delta else 1_000_000, [group], [name]):
                    size += sum(map(_text_bytes, batch.columns))
                    check_unpacked(size, allowed)


def _text_bytes(values: pa.Array) -> int:
    if pa.types.is_dictionary(values.type):
        return int(pc.sum(pc.binary_length(values.dictionary).take(values.indices)).as_py() or 0)
    if pa.types.is_struct(values.type):
        return sum(map(_text_bytes, values.flatten()))
    return _text_bytes(values.values) if pa.types.is_nested(values.type) else int(values.nbytes)
