import gzip
import zipfile

import numpy as np
import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from causal_tasks.errors import InputError
from causal_tasks.ingest.tables import read_table

MEGABYTE = b"x" * 1_000_000


def huge(path):
    with path.open("wb") as file:
        file.truncate(2_000_000_001)


def gzip_bomb(path):
    path.write_bytes(gzip.compress(b"1,a\n" * 1_000_000) * 250)


def repeated_text(path):
    texts = pa.DictionaryArray.from_arrays(np.zeros(100_000, "int32"), [MEGABYTE.decode()])
    pq.write_table(pa.table({"text": texts}), path, store_schema=False, compression="zstd")


def repeated_text_in_lists(path):
    texts = pa.DictionaryArray.from_arrays(np.zeros(100_000, "int32"), [MEGABYTE.decode()])
    pq.write_table(
        pa.table({"text": pa.ListArray.from_arrays([0, 100_000], texts)}), path, store_schema=False
    )


def repeated_prefix(path):
    table = pa.table({"text": pa.chunked_array([[MEGABYTE] * 10] * 30)})
    pq.write_table(table, path, use_dictionary=False, column_encoding="DELTA_BYTE_ARRAY", compression="zstd")


def endless_rows(path):
    pq.write_table(pa.table({"rating": pa.chunked_array([np.ones(1_000_000, "int8")] * 20)}), path)


def zip_bomb(path):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as book, book.open("xl/a.xml", "w") as member:
        for _ in range(120):
            member.write(MEGABYTE)


def far_cell(path):
    book = openpyxl.Workbook()
    book.active["A1"], book.active["XFD1048576"] = "rating", 1
    book.save(path)


def one_text_in_every_cell(path):
    book = openpyxl.Workbook()
    book.save(plain := path.with_suffix(".plain"))
    rows = '<row><c t="s"><v>0</v></c><c t="s"><v>0</v></c></row>' * 50_000
    parts = {
        "xl/worksheets/sheet1.xml": f"<worksheet><sheetData>{rows}</sheetData></worksheet>",
        "xl/sharedStrings.xml": f"<sst><si><t>{'x' * 30_000}</t></si></sst>",
    }
    with zipfile.ZipFile(plain) as source, zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as target:
        for name in {*source.namelist(), *parts}:
            target.writestr(name, parts.get(name) or source.read(name))


def written(content):
    return lambda path: path.write_bytes(content())


PAST_A_LIMIT = {
    "huge.csv": (huge, "limit is 2,000,000,000"),
    "bomb.csv.gz": (gzip_bomb, "unpacks to over"),
    "text.parquet": (repeated_text, "unpacks to over"),
    "lists.parquet": (repeated_text_in_lists, "unpacks to over"),
    "prefix.parquet": (repeated_prefix, "unpacks to over"),
    "rows.parquet": (endless_rows, "unpacks to over"),
    "bomb.xlsx": (zip_bomb, "unpacks to over"),
    "far.xlsx": (far_cell, "stray cells"),
    "shared.xlsx": (one_text_in_every_cell, "limit"),
    "deep.json": (written(lambda: b'{"a":' * 33 + b"1" + b"}" * 33), "nested over 32"),
    "deeper.json": (written(lambda: b'{"a":' + b"[" * 1_000_000), "nested over 32"),
    "long.json": (written(lambda: b'{"text":"' + MEGABYTE * 40 + b'"}'), "32,000,000 characters"),
    "lists.json": (written(lambda: b'{"a":[' + b"[]," * 3_000_000 + b"[]]}"), "1,000,000 lists"),
    "wide.jsonl": (written(lambda: b"".join(b'{"%d":1}\n' % n for n in range(9_000))), "2,000 columns"),
    "line.csv": (written(lambda: b"rating,text\n1," + MEGABYTE * 33), "32,000,000 characters"),
}


@pytest.mark.parametrize("name", PAST_A_LIMIT)
def test_a_file_past_a_limit_is_refused_with_the_limit(tmp_path, name):
    make, limit = PAST_A_LIMIT[name]
    make(tmp_path / name)
    with pytest.raises(InputError, match=limit):
        read_table(tmp_path / name)
