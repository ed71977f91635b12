"""Reviews with their clauses: the text side of everything that follows."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import xxhash

from causal_tasks.text.sentences import split_reviews


@dataclass(frozen=True)
class Corpus:
    """`clauses` has one row for each clause in order: `review`, `sentence`, and its `row` in `texts`.

    `texts` has one row for each distinct clause: its `text`, and the `key` that caches know it by.
    """

    clauses: pd.DataFrame
    texts: pd.DataFrame


def text_keys(texts: pd.Series) -> np.ndarray:
    return np.fromiter(
        (xxhash.xxh3_64_intdigest(text.encode()) for text in texts.tolist()), np.uint64, len(texts)
    )


def build_corpus(texts: pd.Series) -> Corpus:
    clauses = split_reviews(texts.tolist())
    rows, distinct = pd.factorize(clauses.pop("text"))
    table = pd.DataFrame({"text": distinct})
    return Corpus(clauses.assign(row=rows.astype(np.int32)), table.assign(key=text_keys(table["text"])))


def build_documents(documents: pd.Series) -> Corpus:
    """For texts that may join several reviews. A line counts as a `review`, and `position` is its text."""
    lines = documents.reset_index(drop=True).str.split(r"[\r\n]+|\[SEP\]", regex=True).explode()
    corpus = build_corpus(lines)
    return Corpus(corpus.clauses.assign(position=lines.index[corpus.clauses["review"]]), corpus.texts)
