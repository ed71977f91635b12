import gzip

import pandas as pd
import pytest

from causal_tasks.errors import InputError
from causal_tasks.ingest import tables
from causal_tasks.ingest.tables import find_files, read_table

CLEAN = pd.DataFrame(
    {
        "place": ["Café Zoë", "007", "The Mill", "The Mill"],
        "stars": ["4,5", "2", "1", "5"],
        "text": ['They said "wait"; we did,\nand did', "It’s fine, really", None, "Good, hot, cheap"],
    }
)
CSV = CLEAN.to_csv(index=False)
SAVED = {
    "plain": CSV.encode(),
    "gzip": gzip.compress(CSV.encode()),
    "parquet": CLEAN.to_parquet(),
    "bom": CSV.encode("utf-8-sig"),
    "utf-16": CSV.encode("utf-16"),
    "windows": CSV.replace("\n", "\r\n").encode("cp1252"),
    "semicolons": CLEAN.to_csv(index=False, sep=";").encode(),
    "tabs": CLEAN.to_csv(index=False, sep="\t").encode(),
    "title": f"Reviews\nExported:,today\n\n{CSV}".encode(),
    "padded title": f"Reviews,,\n,,\n{CSV},,\n".encode(),
    "excel's hint": ("sep=;\n" + CLEAN.to_csv(index=False, sep=";")).encode(),
    "trailing separators": CLEAN.to_csv(index=False, lineterminator=",\n").encode(),
    "two files joined": (CLEAN[:2].to_csv(index=False) + CLEAN[2:].to_csv(index=False)).encode(),
}


@pytest.mark.parametrize("way", SAVED)
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, way):
    (tmp_path / "reviews.csv").write_bytes(SAVED[way])
    pd.testing.assert_frame_equal(read_table(tmp_path / "reviews.csv"), CLEAN)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"\n,,\n", "empty"),
        (b"rating,text\n", "no rows"),
        (b'rating,text\n1,"open\n2,fine\n3,"ok"\n', "line 2"),
        (b"rating,text\n1,a\n2,b\n3,good, really\n", "line 4 has more cells"),
        (gzip.compress(CSV.encode())[:-20], "cut short"),
        (CLEAN.to_parquet()[:-20], "cut short"),
        (b"\0\1\2\3", "not CSV"),
        (b"rating,text\n1," + b"x" * 1_000_001, "characters"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_unreadable_file_is_refused_with_its_cause(tmp_path, content, cause):
    (tmp_path / "r.csv").write_bytes(content)
    with pytest.raises(InputError, match=rf"r\.csv.*{cause}"):
        read_table(tmp_path / "r.csv")


def test_a_change_of_encoding_past_the_sample_names_the_setting(tmp_path, monkeypatch):
    monkeypatch.setattr(tables, "ENCODING_SAMPLE_BYTES", 4)
    (tmp_path / "r.csv").write_bytes("rating,text\n1,Вкусно\n".encode("cp1251"))
    with pytest.raises(InputError, match="`encoding`"):
        read_table(tmp_path / "r.csv")
    assert read_table(tmp_path / "r.csv", "cp1251")["text"].tolist() == ["Вкусно"]


def test_a_cell_that_starts_with_a_quotation_keeps_its_row(tmp_path):
    (tmp_path / "r.tsv").write_text('rating\ttext\n1\t"Fresh" fish\n2\tfine\n')
    assert read_table(tmp_path / "r.tsv")["text"].tolist() == ["Fresh fish", "fine"]


def test_a_name_with_brackets_is_a_file_before_it_is_a_glob(tmp_path):
    (tmp_path / "r[1].csv").touch()
    assert find_files(str(tmp_path / "r[1].csv")) == find_files(str(tmp_path / "*.csv"))
    with pytest.raises(InputError, match="no file"):
        find_files(str(tmp_path / "*.tsv"))
