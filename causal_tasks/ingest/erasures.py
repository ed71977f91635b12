"""What has been erased, as hashes, so that it stays out of every later read."""

import hashlib
from dataclasses import astuple, dataclass, field

import pandas as pd

# A shorter text says too little to be one review's own.
MIN_OWN_CHARACTERS = 40


@dataclass(frozen=True)
class Trace:
    """Enough to recognise a review whose id has changed or gone. `length` is that of its longest line.

    The rest are keyed hashes: of that line, of the date and rating, of the entity, and of the entity and
    date together. The last is "" if it would not tell this review from its author's others.
    """

    length: int
    words: str
    when: str
    entity: str
    author: str
    visit: str


@dataclass(frozen=True)
class Erasures:
    """`ids` are the sources' own, and `authors` are hashed as stored ones are."""

    ids: list[str] = field(default_factory=list)
    authors: list[str] = field(default_factory=list)
    traces: list[Trace] = field(default_factory=list)

    def among(self, rows: pd.DataFrame, secret: bytes) -> pd.Series:
        """Which rows are erased. Different people write the same short text, so its trace erases one row.

        A row with no rating comes from the quarantine, and is matched by its words alone.
        """
        erased = rows["id"].isin(self.ids) | rows["author"].isin(self.authors)
        if not self.traces:
            return erased
        lines = rows["text"].str.split("\n").explode().astype("str")
        alike = lines.index[lines.str.len().isin([trace.length for trace in self.traces])]
        likely = rows[rows.index.isin(alike) | rows["author"].isin([trace.author for trace in self.traces])]
        own = pd.DataFrame(map(astuple, traces(likely, secret)), likely.index, list(Trace.__annotations__))
        for trace in self.traces:
            same = own == pd.Series(vars(trace))
            by_author = same["author"] & bool(trace.author)
            if trace.length >= MIN_OWN_CHARACTERS:
                found = own.index[same["words"] & (by_author | same["when"] | likely["rating"].isna())]
            else:
                twins = same[["words", "when", "entity", "author"]].all(axis=1) & likely["id"].isna()
                found = own.index[twins & ~erased[own.index]][:1]
            edited = own.index[by_author & same["visit"] & bool(trace.visit) & likely["id"].isna()]
            erased[found.union(edited)] = True
        return erased


def traces(rows: pd.DataFrame, secret: bytes) -> list[Trace]:
    def keyed(*parts: object) -> str:
        said = "\0".join("" if pd.isna(part) else str(part) for part in parts)
        return hashlib.blake2b(said.encode(), key=secret, digest_size=16).hexdigest()

    found = []
    cells = rows[["text", "date", "rating", "entity", "author"]].fillna({"author": ""})
    for text, date, rating, entity, author in cells.itertuples(index=False):
        line, visit = max(text.split("\n"), key=len), "" if pd.isna(date) else keyed(entity, date)
        found.append(Trace(len(line), keyed(line), keyed(date, rating), keyed(entity), author, visit))
    return found
