import json

import pytest

from causal_tasks.cli import main
from causal_tasks.ingest import map_file

HEADER = "source,target,sign\n"


@pytest.fixture
def run(tmp_path, capsys):
    def narrate(content, *options):
        (tmp_path / "map.csv").write_text(content, encoding="utf-8")
        return main(["narrate", str(tmp_path / "map.csv"), *options]), capsys.readouterr()

    return narrate


def test_json_traces_every_edge_of_a_cycle_and_a_self_loop(run):
    status, printed = run(f"{HEADER}hares,lynx,+\nlynx,hares,-\nhares,hares,+\nhares,lynx,1\n", "--json")
    told = json.loads(printed.out)
    edges = [(e["source"], e["target"], e["sign"]) for each in told["sentences"] for e in each["edges"]]
    assert (status, sorted(edges)) == (
        0,
        [("hares", "hares", 1), ("hares", "lynx", 1), ("lynx", "hares", -1)],
    )
    assert all(each["text"] in told["text"] for each in told["sentences"])


@pytest.mark.parametrize(
    "content",
    [
        "Source;Target;Sign\r\nrain; crops ;Positive\r\n\r\ncrops;prices;decreases\r\n",
        "polarity,from,to,note\n+1,rain,crops,\n\N{MINUS SIGN}1,crops,prices,seen\n",
    ],
)
def test_a_map_as_people_type_it_reads_the_same(run, content):
    assert run(content) == run(f"{HEADER}rain,crops,+\ncrops,prices,-\n")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (f"{HEADER}a,b,+\nb,c,+\na,b,-\n", "edges 1 and 3 give 'a' to 'b' different signs"),
        (f"{HEADER}a,b,maybe\n", "'maybe' is not a sign"),
        (f"{HEADER}a,b,+\nb,c,\n", "edge 2: '' is not a sign"),
        (f"{HEADER}a,b,+\nb,,+\n", "edge 2 has no target"),
        (f"{HEADER}{'a' * 301},b,+\n", "over 300 characters"),
        (f"{HEADER}\x1b[32ma,b,+\n", "holds a control character"),
        (HEADER + "a,b,+\n" * 4, "the limit is 3"),
        ("source,target\na,b\n", "no column 'sign'"),
    ],
)
def test_a_bad_map_is_refused_with_its_cause(run, monkeypatch, content, message):
    monkeypatch.setattr(map_file, "MAX_EDGES", 3)
    status, printed = run(content)
    assert (status, printed.out) == (2, "")
    assert message in printed.err


def test_a_models_options_need_a_model(run):
    status, printed = run(f"{HEADER}a,b,+\n", "--shots", "0")
    assert status == 2
    assert "--model" in printed.err
