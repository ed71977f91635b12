"""The default narrator on real maps and on a large one, and the checker against planted faults."""

import random
import re
import subprocess
import sys
from collections import Counter
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from benchmarks.checker_wording import JOINTS, STYLES
from benchmarks.common import parser, timed
from causal_tasks.ingest.map_file import read_map
from causal_tasks.narrate.checker import check
from causal_tasks.narrate.maps import Edge
from causal_tasks.narrate.pieces import Piece
from causal_tasks.narrate.story import narrate

DRAWS = 10
STRANGERS = ("public morale", "rainfall", "interest rates")


def worded(edges: list[Edge], style: str, seed: int) -> str:
    """One seed gives the same frames, so a faulty text differs from its faithful twin only in the fault."""
    draw, text = random.Random(seed), ""
    for edge in edges:
        frame = re.sub(r"\[(.*?)/(.*?)\]", r"\1" if edge.sign > 0 else r"\2", draw.choice(STYLES[style]))
        text += (draw.choice(JOINTS) if text else "") + frame.format(a=edge.source, b=edge.target)
    return f"{text[:1].upper()}{text[1:]}."


def planted(piece: Piece, draw: random.Random) -> dict[str, list[Edge]]:
    edges = list(piece.edges)
    at = draw.randrange(len(edges))
    before, edge, after = edges[:at], edges[at], edges[at + 1 :]
    linked = {(each.source, each.target) for each in edges}
    unlinked = [(a, b) for a in piece.nodes for b in piece.nodes if a != b and (a, b) not in linked]
    faults = {
        "flip": [*before, replace(edge, sign=-edge.sign), *after],
        "invented node": [*edges, Edge(edge.source, draw.choice(STRANGERS), edge.sign)],
    }
    if unlinked:
        faults["reversal"] = [*before, replace(edge, source=edge.target, target=edge.source), *after]
        faults["invented link"] = [*edges, Edge(*draw.choice(unlinked), draw.choice((1, -1)))]
    if len(edges) > 1:
        faults["omission"] = before + after
    return faults


def trials(pieces: list[Piece]) -> pd.DataFrame:
    draw, rows = random.Random(0), []
    for piece in pieces * DRAWS:
        for style in STYLES:
            seed = draw.getrandbits(32)
            faithful = worded(list(piece.edges), style, seed)
            texts = {fault: worded(edges, style, seed) for fault, edges in planted(piece, draw).items()}
            texts |= {"none": faithful, "invented number": f"{faithful[:-1]} by {draw.randint(2, 90)}."}
            failed = {fault: not check(text, piece).faithful for fault, text in texts.items()}
            rows += [(style, fault, failed[fault], not failed["none"]) for fault in texts]
    return pd.DataFrame(rows, columns=["style", "fault", "rejected", "twin_passed"])


def large_map_seconds(edges: int = 1_000, nodes: int = 300) -> list[float]:
    draw = random.Random(0)
    pairs = (divmod(pair, nodes) for pair in draw.sample(range(nodes**2), edges))
    rows = "".join(f"factor {a},factor {b},{draw.choice('+-')}\n" for a, b in pairs)
    with TemporaryDirectory() as folder:
        (path := Path(folder, "map.csv")).write_text(f"source,target,sign\n{rows}")
        command = [sys.executable, "-m", "causal_tasks", "narrate", str(path)]
        return [timed(lambda: subprocess.run(command, check=True, capture_output=True))[1] for _ in range(5)]


def main() -> None:
    paths = sorted((parser(__doc__).parse_args().data / "maps").glob("*.csv"))
    maps = [read_map(path) for path in paths]
    sentences = [sentence for signed in maps for sentence in narrate(signed).sentences]
    pieces = [Piece(sentence.edges) for sentence in sentences]
    counts: Counter[str] = Counter()
    for sentence, piece in zip(sentences, pieces, strict=True):
        counts.update(vars(check(sentence.text, piece)))
    print(f"{len(maps)} maps, {sum(len(signed.edges) for signed in maps)} edges, read back as {dict(counts)}")
    print(f"1,000 edges from the command line, slowest of five: {max(large_map_seconds()):.2f} s\n")

    table = trials(pieces)
    faulty, faithful = table[table["fault"] != "none"], table[table["fault"] == "none"]
    for title, rows, by in (
        ("Faults caught", faulty, "fault"),
        ("Faults caught where the faithful twin passed", faulty[faulty["twin_passed"]], "fault"),
        ("Faithful texts rejected", faithful, "style"),
    ):
        shares = rows.groupby(by)["rejected"].agg(["size", "sum", "mean"]).round(4)
        print(f"{title}: {rows['rejected'].mean():.2%} of {len(rows):,}\n{shares}\n")


if __name__ == "__main__":
    main()
