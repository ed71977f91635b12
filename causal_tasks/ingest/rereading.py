"""Recognising a kept review in tonight's rows when it was read with other columns, settings or rules.

Each row has a `reading`: one short hash for each role, of the column and settings that it was read with. If
two readings have the same hash for a role, its values can be compared. The first release stored no reading.
"""

from collections.abc import Callable

import pandas as pd
import xxhash

from causal_tasks.ingest.texts import review_texts
from causal_tasks.study.sources import Columns, Source

# Raise this with any change to what a cell becomes.
RULES = 2
FIRST_RELEASE = "1"
# A line with this many letters is one review's own.
MIN_LETTERS = 30
_MARKED = ("rules", "id", "entity", "author", "date", "rating", "text", "title")
_COMPARED = ["id", "entity", "author", "date", "rating"]
# The first release could take a column of numbers for the text, or decode another script as Western.
_UNREADABLE = r"[\d.]+|(?s:.*[À-ÿ]{4}.*)"
# A title or another box may have been added or dropped, so a review is also known by one of its lines.
_FORMS: tuple[Callable[[list[str]], str], ...] = (
    "".join,
    lambda lines: lines[-1],
    lambda lines: max(lines, key=len),
    lambda lines: lines[0],
)


def reading_of(columns: Columns, source: Source) -> str:
    made = {role: getattr(columns, role, RULES) or None for role in _MARKED}
    settings = {"date": source.date_format, "rating": source.scale, "text": source.encoding}
    made |= {role: (made[role], setting) for role, setting in settings.items()}
    return " ".join(xxhash.xxh32_hexdigest(repr(each).lower().encode())[:6] for each in made.values())


def with_todays_rules(kept: pd.DataFrame) -> pd.DataFrame:
    """The first release kept contact details, stand-ins and replies in a review's text."""
    if not (old := kept["reading"].isna()).any():
        return kept
    lines = kept["text"][old].str.partition("\n").reindex(columns=[0, 2]).astype("str")
    texts = review_texts(lines[0], [lines[2]])["text"]
    return kept.assign(text=kept["text"].mask(old, texts), reading=kept["reading"].fillna(FIRST_RELEASE))


def reread(kept: pd.DataFrame, now: pd.DataFrame) -> tuple[pd.Index, bool]:
    """The rows of `kept` that `now` holds under another reading, and whether any match is only a guess."""
    found, guessed = kept.index[:0], False
    for theirs, old in kept[~kept["reading"].isin(now["reading"].unique())].groupby("reading"):
        for ours, new in now.groupby("reading"):
            marks = zip(_MARKED, theirs.split(), ours.split(), strict=False)
            is_first = theirs == FIRST_RELEASE
            changed = set() if is_first else {role for role, one, other in marks if one != other}
            pairing = _Pairing(old.drop(found, errors="ignore"), new)
            guessed |= pairing.pair(changed, is_first)
            found = found.union(old.index.difference(pairing.old.index))
    return found, guessed


class _Pairing:
    """`old` and `new` are the rows that have no partner yet."""

    def __init__(self, old: pd.DataFrame, new: pd.DataFrame) -> None:
        self.old, self.new = (
            rows[[*_COMPARED, "text"]].assign(lines=_lines(rows["text"])) for rows in (old, new)
        )

    def pair(self, changed: set[str], first_release: bool) -> bool:
        """Gives whether any rows were paired on a guess."""
        both = (role for role in _COMPARED if self.old[role].notna().any() and self.new[role].notna().any())
        same, before = [role for role in both if role not in changed], len(self.old)
        for form in _FORMS:
            self._take(same, form, _are_alike)
        if "id" in same:
            return False
        if first_release:  # It may have chosen another column for any role, or not have had today's.
            if {"date", "author"} & {*same} or (self.old["rating"] * 2 % 1 > 0).any():
                self._take([role for role in same if role != "rating"], _FORMS[0])
            date = [role for role in same if role == "date"]
            self._take(date, _FORMS[1], lambda one, other, line: len(line) >= MIN_LETTERS)
            self._take(same, rows=self.old["text"].str.fullmatch(_UNREADABLE))
        if "date" in same and (first_release or "title" in changed):
            self._take(same, is_same=lambda one, other, _: not (one and other))
        if "text" in changed and len(self.old) == before:
            self._take(same)
            return "date" not in same and len(self.old) < before
        return False

    def _take(
        self,
        roles: list[str],
        form: Callable[[list[str]], str] = lambda lines: "",
        is_same: Callable[[str, str, str], bool] = lambda *_: True,
        rows: pd.Series | None = None,
    ) -> None:
        """Pair rows that agree in `roles` and `form`, each with at most one, where `is_same` agrees."""
        sides = []
        for side in (self.old if rows is None else self.old[rows], self.new):
            keys = side[roles].assign(form=side["lines"].map(form).astype("str"))
            key = pd.util.hash_pandas_object(keys, index=False)
            turn = key.groupby(key).cumcount()
            sides.append(keys[["form"]].assign(key=key, turn=turn, lines=side["lines"], row=side.index))
        pairs = sides[0].merge(sides[1].drop(columns="form"), on=["key", "turn"])
        old, new = (map("".join, pairs[name]) for name in ("lines_x", "lines_y"))
        pairs = pairs.loc[list(map(is_same, old, new, pairs["form"]))]
        self.old, self.new = self.old.drop(pairs["row_x"]), self.new.drop(pairs["row_y"])


def _lines(texts: pd.Series) -> pd.Series:
    """Letters and digits alone, so that neither spacing nor punctuation tells two readings apart."""
    bare = texts.str.lower().str.replace(r"[\x00-\x09\x0b-/:-@\[-`{-~]+", "", regex=True)
    return pd.Series([text.split("\n") for text in bare.tolist()], texts.index, object)


def _are_alike(one: str, other: str, shared_line: str) -> bool:
    return one in other or other in one or len(shared_line) >= MIN_LETTERS
