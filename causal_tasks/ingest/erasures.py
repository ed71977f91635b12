"""What has been erased, as hashes, so that it stays out of every later read."""

import hashlib
from dataclasses import dataclass, field

import pandas as pd

# A shorter text says too little to be one review's own, unless the entity and the author agree too.
MIN_OWN_CHARACTERS = 40


@dataclass(frozen=True)
class Trace:
    """Enough to know a review that has no id. `words` is a keyed hash of its longest line and its date."""

    length: int
    words: str
    rest: str


@dataclass(frozen=True)
class Erasures:
    """`ids` are the sources' own, and `authors` are hashed as stored ones are."""

    ids: list[str] = field(default_factory=list)
    authors: list[str] = field(default_factory=list)
    traces: list[Trace] = field(default_factory=list)

    def among(self, rows: pd.DataFrame, secret: bytes) -> pd.Series:
        """Which rows are erased. Of rows that are alike, as many are as reviews were."""
        erased = rows["id"].isin(self.ids) | rows["author"].isin(self.authors)
        if self.traces:
            lines = rows["text"][rows["id"].isna()].str.split("\n").explode().astype("str")
            likely = lines.index[lines.str.len().isin([trace.length for trace in self.traces])].unique()
            dated = pd.DataFrame(
                map(vars, traces(rows.loc[likely], secret)), likely, ["length", "words", "rest"]
            )
            for trace in self.traces:
                own = dated[(dated["words"] == trace.words) & ~erased[likely]]
                own = own.sort_values("rest", key=lambda rest, trace=trace: rest != trace.rest, kind="stable")
                if trace.length >= MIN_OWN_CHARACTERS:
                    erased[own.index[:1].union(own.index[own["rest"] == trace.rest])] = True
                else:
                    erased[own.index[own["rest"] == trace.rest][:1]] = True
        return erased


def traces(rows: pd.DataFrame, secret: bytes) -> list[Trace]:
    def keyed(*parts: object) -> str:
        said = "\0".join("" if pd.isna(part) else str(part) for part in parts)
        return hashlib.blake2b(said.encode(), key=secret, digest_size=16).hexdigest()

    found = []
    for text, date, *rest in rows[["text", "date", "entity", "author", "rating"]].itertuples(index=False):
        line = max(text.split("\n"), key=len)
        found.append(Trace(len(line), keyed(line, date), keyed(*rest)))
    return found
