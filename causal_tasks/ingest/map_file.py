"""A signed map from a table of `source,target,sign`."""

import re
from pathlib import Path
from unicodedata import normalize

from causal_tasks.errors import InputError
from causal_tasks.ingest.tables import local_file, read_table
from causal_tasks.narrate.maps import Edge, SignedMap

MAX_BYTES = 20_000_000
MAX_EDGES = 50_000
MAX_NAME_CHARACTERS = 300
COLUMNS = {
    "source": ("source", "from", "cause"),
    "target": ("target", "to", "effect"),
    "sign": ("sign", "polarity"),
}
_SPELLINGS = {
    1: "+ 1 +1 1.0 +1.0 1,0 pos <pos> positive plus up increase increases raises same s",
    -1: "- -1 -1.0 -1,0 neg <neg> negative minus down decrease decreases lowers reduces opposite o",
    0: "0 0.0 ? unclear unknown",
}
SIGNS = {word: sign for sign, words in _SPELLINGS.items() for word in words.split()}
_DASHES = str.maketrans(dict.fromkeys("\N{MINUS SIGN}\N{EN DASH}\N{EM DASH}", "-"))


def read_map(path: str | Path) -> SignedMap:
    """Names keep their case. A repeated edge counts once, and an edge with two signs is refused."""
    file = local_file(str(path))
    if file.is_file() and file.stat().st_size > MAX_BYTES:
        raise InputError(f"{path} is over {MAX_BYTES // 10**6} MB, the limit for a map. Split it up.")
    frame = read_table(path).dropna(how="all")
    if len(frame) > MAX_EDGES:
        raise InputError(f"{path} has {len(frame):,} edges, and the limit is {MAX_EDGES:,}. Split it up.")
    columns = [_column(role, list(frame.columns), path) for role in COLUMNS]
    rows = frame[columns].astype("string").fillna("").itertuples(index=False)
    seen: dict[tuple[str, str], tuple[int, Edge]] = {}
    for row, cells in enumerate(rows, 1):
        source, target, sign = (" ".join(normalize("NFC", cell).split()) for cell in cells)
        edge = _edge(source, target, sign, f"{path}, edge {row}")
        first, earlier = seen.setdefault((edge.source, edge.target), (row, edge))
        if earlier.sign != edge.sign:
            raise InputError(
                f"{path}: edges {first} and {row} give {edge.source!r} to {edge.target!r} different signs. "
                "Keep one, write ? if it is unclear, or send one through a node for its mechanism."
            )
    return SignedMap(tuple(edge for _, edge in seen.values()))


def _column(role: str, columns: list[str], path: str | Path) -> str:
    for name in COLUMNS[role]:
        found = [column for column in columns if column.strip().lower() == name]
        if len(found) > 1:
            raise InputError(f"{path} has {len(found)} columns named '{name}'. Keep one.")
        if found:
            return found[0]
    raise InputError(
        f"{path} has no column '{role}', only {', '.join(map(repr, columns[:10]))}. "
        "Start it with the header source,target,sign."
    )


def _edge(source: str, target: str, sign: str, where: str) -> Edge:
    for role, name in (("source", source), ("target", target)):
        if not name:
            raise InputError(f"{where} has no {role}. Fill it in, or delete the row.")
        if re.search(r"[\x00-\x1f\x7f-\x9f]", name):
            raise InputError(f"{where}: the {role} {name[:40]!r} holds a control character. Remove it.")
        if len(name) > MAX_NAME_CHARACTERS:
            raise InputError(f"{where}: the {role} is over {MAX_NAME_CHARACTERS} characters. Shorten it.")
    # Spreadsheets need an apostrophe before a bare + or -, and some exports keep it.
    written = sign.lower().translate(_DASHES).strip("'() ")
    if written not in SIGNS:
        raise InputError(
            f"{where}: {sign[:40]!r} is not a sign. Write + for a rise, - for a fall, or ? if unclear."
        )
    return Edge(source, target, SIGNS[written])
