"""Tonight's rows against those kept from earlier nights: which are edits, and which are out of date."""

import hashlib
import re
from dataclasses import dataclass

import pandas as pd

from causal_tasks.errors import InputError
from causal_tasks.ingest.merge import keys
from causal_tasks.ingest.rereading import reread
from causal_tasks.ingest.values import only

MAX_SUPERSEDED = 2_000
# More reviews than this by one author on one day are those of a name that many people share.
MAX_IN_A_DAY = 20
MIN_SHARED_WORDS = 0.3
# A file that lacks more than this many of the newest kept reviews is an older copy. Fewer may be deletions.
MAX_DELETED = 2


@dataclass(frozen=True)
class Merged:
    """`kept` omits the rows that tonight's replace. `now` omits out-of-date rows, which `outdated` counts.

    `superseded` has a digest of each version that an edit has replaced, the latest last.
    """

    kept: pd.DataFrame
    now: pd.DataFrame
    outdated: int
    superseded: list[str]


def carry(kept: pd.DataFrame, now: pd.DataFrame, superseded: list[str], live: bool) -> Merged:
    """Both tables are one source's rows, on one scale. A file may be an older copy; a `live` site is not."""
    old, new = keys(kept), keys(now)
    gone = only(kept.assign(key=old["key"]), ~old["whole"].isin(new["whole"]))
    arrived = only(now.assign(key=new["key"]), ~new["whole"].isin(old["whole"]))
    replaced, guessed = reread(gone, arrived)
    if guessed and not kept["reading"].isin(now["reading"].unique()).any():
        raise InputError(
            "the text is now read from another column, and neither an id nor a date says which of the kept "
            "reviews these are. Run once with --mode replace, on an export of every review."
        )
    overlaps = len(gone) < len(kept) or len(replaced) > 0
    gone = gone.drop(replaced)
    # A read covers a review if it reaches back before it, or as far back as the kept reviews do.
    first = now["date"].min()
    covered = ((gone["date"] > first) | (first <= kept["date"].min())) & (live or overlaps)
    edits = _edits(gone.assign(covered=covered), arrived.assign(covered=False))
    before, after = gone.loc[edits["old"]], arrived.loc[edits["new"]]
    stale = pd.Series(False, edits.index)
    if not live and not _brings_news(kept, now, arrived.drop(after.index), now.drop(arrived.index)):
        is_behind = overlaps and (_past(kept["date"]) > _past(now["date"]).max()).sum() > MAX_DELETED
        dated_earlier = after["date"].to_numpy() < before["date"].to_numpy()
        stale = pd.Series(_digests(after), edits.index, "str").isin(superseded) | dated_earlier | is_behind
    outdated = after.index[stale].union(_fragments(arrived, gone))
    # Versions that share an id are left for the merge, which refuses ids that are given out again.
    replaced = replaced.union(before.index[~stale & before["id"].isna().to_numpy()])
    replaced = replaced.union(_fragments(gone, arrived))
    past = [*superseded, *_digests(before[~stale.to_numpy()])][-MAX_SUPERSEDED:]
    kept, now = only(kept, ~kept.index.isin(replaced)), only(now, ~now.index.isin(outdated))
    return Merged(kept, now, len(outdated), past)


def _brings_news(kept: pd.DataFrame, now: pd.DataFrame, unseen: pd.DataFrame, known: pd.DataFrame) -> bool:
    """Whether an unseen review is later than all those already known, which an older copy's never is."""
    if not now["date"].count():
        return not unseen.empty
    return bool(_past(unseen["date"]).max() > _past(kept["date"] if known.empty else known["date"]).max())


def _past(dates: pd.Series) -> pd.Series:
    """A mistyped year must not pass for the latest date."""
    return dates[dates <= pd.Timestamp.now() + pd.Timedelta(days=2)]


def _edits(gone: pd.DataFrame, arrived: pd.DataFrame) -> pd.DataFrame:
    """The `old` and `new` row of each review that has changed.

    Without an id, two reviews by one author on one day may be different reviews. They count as an edit only
    if their words are alike, or they share a time of day, or tonight's read `covered` the earlier one's
    date and no longer holds it.
    """
    sides = [rows[rows["key"].notna()][["key", "id", "date", "text", "covered"]] for rows in (gone, arrived)]
    old, new = (rows[rows.groupby("key")["key"].transform("size") <= MAX_IN_A_DAY] for rows in sides)
    pairs = old.reset_index(names="old").merge(new[["key", "text"]].reset_index(names="new"), on="key")
    pairs["shared"] = pd.Series(map(_shared, pairs["text_x"], pairs["text_y"]), dtype=float)
    has_time = pairs["date"] > pairs["date"].dt.floor("D")
    alone = ~pairs["key"].duplicated(keep=False) & (pairs["covered"] | has_time)
    pairs = pairs[pairs["id"].notna() | alone | (pairs["shared"] >= MIN_SHARED_WORDS)]
    pairs = pairs.sort_values(["shared", "text_x", "text_y"], ascending=False)
    return pairs.drop_duplicates("old").drop_duplicates("new")[["old", "new"]]


def _shared(one: str, other: str) -> float:
    """The share of the shorter text's words that the other has too."""
    words = [set(re.findall(r"\w{4,}", text.lower())) for text in (one, other)]
    return 1.0 if one == other else len(words[0] & words[1]) / max(min(map(len, words)), 1)


def _fragments(rows: pd.DataFrame, whole: pd.DataFrame) -> pd.Index:
    """The rows that ended a file with no line break, and are the beginning of a review in `whole`."""
    found = []
    for place, row in rows[rows["unended"]].iterrows():
        alike = whole[whole["text"].str.startswith(row["text"]) & (whole["text"] != row["text"])]
        filled = row[["id", "entity", "author", "date", "rating"]].dropna()
        if (alike[filled.index] == filled).all(axis=1).any():
            found.append(place)
    return pd.Index(found, dtype="int64")


def _digests(rows: pd.DataFrame) -> list[str]:
    cells = rows[["id", "entity", "date", "rating", "text"]].astype("str").fillna("")
    versions = cells.itertuples(index=False)
    return [hashlib.blake2b("\0".join(each).encode(), digest_size=8).hexdigest() for each in versions]
