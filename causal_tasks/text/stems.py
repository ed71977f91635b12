"""Texts as the stems of their words."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import Stemmer


@dataclass(frozen=True)
class Stems:
    """Texts as one flat run of stems: `ids` index `vocabulary`, and `owner` is each stem's text.

    `spellings` holds the commonest word with each stem.
    """

    ids: np.ndarray
    owner: np.ndarray
    vocabulary: pd.Index
    spellings: np.ndarray
    texts: int


def stem_texts(texts: Sequence[str] | pd.Series) -> Stems:
    """Each distinct run of characters between spaces is cleaned and stemmed once, however often it occurs."""
    whole = pa.array(texts, pa.large_string())
    runs = pc.utf8_split_whitespace(whole.combine_chunks() if isinstance(whole, pa.ChunkedArray) else whole)
    coded = pc.dictionary_encode(pc.list_flatten(runs))
    plain = pc.utf8_normalize(pc.utf8_lower(coded.dictionary), "NFKD")
    plain = pc.replace_substring_regex(plain, r"\p{Mn}|['’]s\b|['’]", "")
    by_run = pc.utf8_split_whitespace(pc.replace_substring_regex(plain, r"[^\pL\pN]+", " "))
    flat = pc.list_flatten(by_run)
    real = pc.not_equal(flat, "")
    words = pc.dictionary_encode(flat.filter(real))
    counts = np.bincount(pc.list_parent_indices(by_run).filter(real).to_numpy(), minlength=len(by_run))
    offsets = np.append(0, np.cumsum(counts))
    spread = pa.LargeListArray.from_arrays(offsets, words.indices).take(coded.indices)
    distinct, word_ids = words.dictionary.to_numpy(zero_copy_only=False), spread.values.to_numpy()
    stemmed = Stemmer.Stemmer("english").stemWords(distinct)
    stem_of_word, vocabulary = pd.factorize(np.array(stemmed, dtype=object))
    by_use = np.argsort(-np.bincount(word_ids, minlength=len(distinct)), kind="stable")
    lengths = np.diff(spread.offsets.to_numpy()[runs.offsets.to_numpy()])
    return Stems(
        ids=stem_of_word.astype(np.int32)[word_ids],
        owner=np.repeat(np.arange(len(texts), dtype=np.int32), lengths),
        vocabulary=pd.Index(vocabulary),
        spellings=distinct[by_use[np.unique(stem_of_word[by_use], return_index=True)[1]]],
        texts=len(texts),
    )
