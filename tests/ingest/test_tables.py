import gzip
import io
import json

import pandas as pd
import pytest

from causal_tasks.errors import InputError
from causal_tasks.ingest import reasons, records
from causal_tasks.ingest.tables import find_files, read_table, scan_table

CLEAN = pd.DataFrame(
    {
        "place": ["Café Zoë", "007", "The Mill", "The Mill"],
        "stars": ["4,5", "2", "1", "5"],
        "text": ['They said "wait"; we did,\nand did', "It’s fine, really", None, "Good, hot, cheap"],
    }
)
CSV = CLEAN.to_csv(index=False)
ROWS = json.loads(CLEAN.to_json(orient="records"))
LINES = CLEAN.to_json(orient="records", lines=True, force_ascii=False)


def workbook(sheets, **layout):
    with pd.ExcelWriter(buffer := io.BytesIO(), engine="openpyxl") as book:
        for name, frame in sheets.items():
            frame.to_excel(book, sheet_name=name, index=False, **layout)
    return buffer.getvalue()


SAVED = {
    "json lines": LINES.encode(),
    "json lines, gzipped": gzip.compress(LINES.encode()),
    "json lines from windows": LINES.replace("\n", "\r\n\r\n").encode("utf-16"),
    "json in a wrapper": json.dumps({"total": 4, "data": {"reviews": ROWS}, "links": [{"a": 1}]}).encode(),
    "json by column": json.dumps({name: [row[name] for row in ROWS] for name in CLEAN}).encode(),
    **{
        f"json as {way}": CLEAN.to_json(orient=way, indent=1).encode("utf-8-sig")
        for way in ("records", "columns", "index", "split")
    },
    "parquet, gzipped": gzip.compress(CLEAN.to_parquet()),
    "xlsx": workbook({"Reviews": CLEAN}),
    "xlsx with notes and margins": workbook(
        {"Notes": CLEAN[["place"]], "Data": CLEAN}, startrow=2, startcol=1
    ),
    "totals": f"{CSV}Total,12.5,\nAverage,3.1,\n".encode(),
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
        (b"rating,text\n1,a\n2,b\n3,good, really\n", "line 4: the line has more cells"),
        (gzip.compress(CSV.encode())[:-20], "cut short"),
        (CLEAN.to_parquet()[:-20], "cut short"),
        (b"rating,text\n1,good, really\n2,bad, sadly\n3,fine\n", "line 2: the line has more cells"),
        (b'{"rating": 1}\n{"rating": 2}\n{"rating": 3,,}\n', "line 3: the line is not a JSON object"),
        (b'[{"rating": 1},', "cut short"),
        (b"[]", "no rows"),
        (b"[[1, 2]]", "no JSON object"),
        (b'{"good": [{"a": 1}], "bad": [{"a": 2}]}', "several lists"),
        (workbook({"2023": CLEAN, "2024": CLEAN}), "`sheet`"),
        (workbook({"Reviews": CLEAN})[:-200], "cut short"),
        (b"\0\1\2\3", "not CSV"),
        (b'[{"rating": 1},\n{"rating": 3,,}]\n', "line 2 is not valid JSON"),
        (b'{\n"reviews": [\n{"rating": 3,,},\n{"rating": 2}\n]}', "line 3 is not valid JSON"),
        (b"a,b\n" + b"1,2\n" * 500 + b'a","c\n' * 5_000, "quotes do not pair up"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_unreadable_file_is_refused_with_its_cause(tmp_path, content, cause):
    (tmp_path / "r.csv").write_bytes(content)
    with pytest.raises(InputError, match=rf"r\.csv.*{cause}"):
        read_table(tmp_path / "r.csv")


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("cp1251", "Комната была чистой, а завтрак очень вкусным"),
        ("cp1250", "Pokój był czysty, a śniadanie naprawdę świetne"),
        ("cp1253", "Το δωμάτιο ήταν καθαρό και το πρωινό πολύ νόστιμο"),
        ("cp932", "部屋はとても清潔で、朝食も美味しかったです"),
        ("gbk", "房间非常干净，早餐也很好吃，下次还会再来"),
        ("utf-16-le", "The room was clean, and it’s quiet"),
        ("cp1252", "It cost 5 €"),
    ],
)
def test_letters_survive_any_usual_encoding(tmp_path, encoding, text):
    (tmp_path / "r.csv").write_bytes(f'rating,text\n5,"{text}"\n4,"{text}!"\n'.encode(encoding))
    assert read_table(tmp_path / "r.csv")["text"].tolist() == [text, f"{text}!"]


def test_a_wrong_encoding_that_was_asked_for_is_refused(tmp_path):
    (tmp_path / "r.csv").write_bytes("rating,text\n1,Вкусно\n".encode("cp1251"))
    with pytest.raises(InputError, match="`encoding`"):
        read_table(tmp_path / "r.csv", "utf-8")
    assert read_table(tmp_path / "r.csv", "cp1251")["text"].tolist() == ["Вкусно"]


@pytest.mark.parametrize(
    ("name", "content", "faults"),
    [
        ("r.csv", '"n","text"\n"1","a"\n"9","b",","c"\n"2","d\ne"\n"3","f"\n', {3: reasons.STRAY_QUOTE}),
        ("r.csv", 'n,text\n1,a\n9,"never closed\n2,b\n3,c\n', {3: reasons.STRAY_QUOTE}),
        (
            "r.tsv",
            'n\ttext\tx\n1\ta\tx\n9\t"open\tx\n2\tb\tx\n3\ta nail of 5"\tx\n',
            {3: reasons.STRAY_QUOTE},
        ),
        ("r.csv", "n,text\n1,a\n2," + "x" * 2**20 + "\n3,c\n", {}),
        ("r.csv", 'n,text\n1,a\n2,"' + "word\n" * 2**18 + '"\n3,c\n', {}),
        (
            "r.jsonl",
            '{"n": 1}\n{"n": 9, "text": "cu\n{"n": 2}\nnull\n{"n": 3}\n{"n"',
            dict.fromkeys([2, 4, 6], reasons.BAD_JSON),
        ),
    ],
    ids=["stray", "unclosed", "closed rows later", "long line", "long cell", "json lines"],
)
def test_a_bad_row_costs_no_other(tmp_path, name, content, faults):
    (tmp_path / name).write_text(content)
    table = scan_table(str(tmp_path / name))
    assert (table.frame["n"].tolist(), table.faults) == (["1", "2", "3"], faults)


def test_places_that_list_their_reviews_give_a_row_for_each(tmp_path):
    places = [
        {"name": "Mill", "reviews": ROWS[:3]},
        {"name": "Barn", "reviews": []},
        {"name": "Yard", "reviews": ROWS[3:]},
    ]
    (tmp_path / "r.json").write_text(json.dumps(places))
    frame = read_table(tmp_path / "r.json")
    assert frame.pop("item.name").tolist() == ["Mill", "Mill", "Mill", "Yard"]
    pd.testing.assert_frame_equal(frame, CLEAN)


def test_a_cell_that_starts_with_a_quotation_keeps_its_row(tmp_path):
    (tmp_path / "r.tsv").write_text('rating\ttext\n1\t"Fresh" fish\n2\tfine\n')
    assert read_table(tmp_path / "r.tsv")["text"].tolist() == ["Fresh fish", "fine"]


def test_a_name_with_brackets_is_a_file_before_it_is_a_glob(tmp_path):
    (tmp_path / "r[1].csv").touch()
    assert find_files(str(tmp_path / "r[1].csv")) == find_files(str(tmp_path / "*.csv"))
    with pytest.raises(InputError, match="no file"):
        find_files(str(tmp_path / "*.tsv"))


def test_a_named_sheet_is_read_with_its_numbers_and_dates(tmp_path):
    typed = pd.DataFrame({"id": [10**12], "stars": [4.5], "date": [pd.Timestamp(2024, 3, 4, 10, 30)]})
    (tmp_path / "r.xlsx").write_bytes(workbook({"Old": CLEAN, "New": typed}))
    assert read_table(tmp_path / "r.xlsx", sheet="New").iloc[0].tolist() == [
        "1000000000000",
        "4.5",
        "2024-03-04 10:30:00",
    ]


def test_json_keeps_long_ids_and_names_nested_cells(tmp_path):
    row = '{"id": 12345678901234567891, "user": {"name": "A"}, "text": ["One", "Two \\ud83d"], "ok": true}\n'
    (tmp_path / "r.jsonl").write_text(row * 2)
    found = read_table(tmp_path / "r.jsonl").iloc[0].to_dict()
    assert found == {"id": "12345678901234567891", "user.name": "A", "text": "One\nTwo ", "ok": "True"}


@pytest.mark.parametrize("block", [1, 7, 50])
def test_json_reads_the_same_wherever_a_block_ends(tmp_path, monkeypatch, block):
    monkeypatch.setattr(records, "BLOCK_CHARACTERS", block)
    (tmp_path / "r.json").write_bytes(SAVED["json as records"])
    pd.testing.assert_frame_equal(read_table(tmp_path / "r.json"), CLEAN)


def test_a_last_review_that_says_average_is_no_summary(tmp_path):
    (tmp_path / "r.csv").write_text("text,rating\nGood,5\nAverage,3\n")
    assert read_table(tmp_path / "r.csv")["text"].tolist() == ["Good", "Average"]


def test_a_last_row_with_only_a_note_in_the_margin_is_blank(tmp_path):
    (tmp_path / "r.csv").write_text("text,rating,\nGood,5,\nBad,1,\n,,checked\n")
    assert read_table(tmp_path / "r.csv")["text"].fillna("").tolist() == ["Good", "Bad", ""]
