"""Reviews with their clauses: the text side of everything that follows."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import xxhash

from causal_tasks.text.sentences import split_reviews


@dataclass(frozen=True)
class Corpus:
    """`clauses` has one row for each clause in order: `review`, `sentence`, and its `row` in `texts`.

    `texts` has one row for each distinct clause: its `text`, and the `key` that caches know it by.
    """

    clauses: pd.DataFrame
    texts: pd.DataFrame

    @cached_property
    def words(self) -> np.ndarray:
        """How many each of `texts` has."""
        return pc.count_substring(pa.array(self.texts["text"]), " ").to_numpy() + 1


def text_keys(texts: pd.Series) -> np.ndarray:
    hashes = (xxhash.xxh3_64_intdigest(text.encode()) for text in texts.tolist())
    return np.fromiter(hashes, np.uint64, len(texts))


def build_corpus(texts: pd.Series) -> Corpus:
    clauses = split_reviews(texts.tolist())
    rows, distinct = pd.factorize(clauses.pop("text"))
    table = pd.DataFrame({"text": distinct})
    return Corpus(clauses.assign(row=rows.astype(np.int32)), table.assign(key=text_keys(table["text"])))


def extend_corpus(known: Corpus, place: np.ndarray, texts: pd.Series) -> Corpus:
    """What `build_corpus(texts)` gives, cutting only the texts that are new.

    `place` is each text's review in the `known` corpus, or -1.
    """
    new = place < 0
    fresh = build_corpus(texts[new])
    first_new = max(place.max(initial=-1), known.clauses["review"].to_numpy().max(initial=-1)) + 1
    review, sentence, row = (
        np.concatenate([known.clauses[name], fresh.clauses[name] + shift])
        for name, shift in (("review", first_new), ("sentence", 0), ("row", len(known.texts)))
    )
    source = np.where(new, first_new + np.cumsum(new) - 1, place)
    start, end = np.searchsorted(review, source), np.searchsorted(review, source + 1)
    taken = runs(start, end - start)
    review = np.repeat(np.arange(len(texts), dtype=np.int32), end - start)
    opens = (np.diff(review, prepend=-1) != 0) | (np.diff(sentence[taken], prepend=-1) != 0)
    pooled = pd.concat([known.texts, fresh.texts], ignore_index=True)
    rows, _ = pd.factorize(pooled["key"].to_numpy()[row[taken]])
    distinct = np.empty(rows.max(initial=-1) + 1, dtype=int)
    distinct[rows] = row[taken]
    clauses = {"review": review, "sentence": np.cumsum(opens, dtype=np.int32) - 1, "row": rows.astype("i4")}
    return Corpus(pd.DataFrame(clauses), pooled.take(distinct).reset_index(drop=True))


def runs(starts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """The ranges with these starts and lengths, one after another."""
    return np.arange(lengths.sum()) + np.repeat(starts - np.cumsum(lengths) + lengths, lengths)


def build_documents(documents: pd.Series) -> Corpus:
    """For texts that may join several reviews. A line counts as a `review`, and `position` is its text."""
    lines = documents.reset_index(drop=True).str.split(r"[\r\n]+|\[SEP\]", regex=True).explode()
    corpus = build_corpus(lines)
    return Corpus(corpus.clauses.assign(position=lines.index[corpus.clauses["review"]]), corpus.texts)
