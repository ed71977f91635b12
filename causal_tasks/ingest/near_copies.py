"""Groups of texts that share most of their words."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

# Of the words in either of two texts, the share that both must have.
MIN_SHARED = 0.6
# Texts with fewer distinct words are alike by chance, unless they have the very same ones.
MIN_WORDS, MIN_SAME_WORDS = 6, 3
MAX_CHARACTERS = 600
MAX_GROUPS = 300
BANDS, ROWS = 12, 4
MIN_PARTNERS = 2
MIN_SHORT_COPIES = 20


def near_copies(texts: pd.Series) -> Iterator[np.ndarray]:
    """The positions of each group's texts.

    MinHash (Broder, 1997) finds the texts that have several near-copies. The words that most of a text's
    near-copies have are then the pattern, and the group is every text that is close to it.
    """
    words, hashes = _words(texts)
    sizes, by_word = np.diff(words.indptr), words.tocsc()
    free = sizes >= MIN_WORDS

    def close_to(pattern: np.ndarray) -> np.ndarray:
        shared = np.bincount(by_word[:, pattern].indices, minlength=len(sizes))
        return np.flatnonzero(free & (shared >= MIN_SHARED * (sizes + len(pattern) - shared)))

    short = np.flatnonzero(~free & (sizes >= MIN_SAME_WORDS))
    same = pd.Series(short).groupby(words[short].astype(np.uint64) @ hashes).indices
    yield from (short[members] for members in same.values() if len(members) >= MIN_SHORT_COPIES)
    partners, groups = _partners(words, hashes, np.flatnonzero(free)), 0
    for text in np.argsort(-partners, kind="stable")[: (partners >= MIN_PARTNERS).sum()]:
        if free[text] and (groups := groups + 1) <= MAX_GROUPS:
            near = close_to(words[[text]].indices)
            used, counts = np.unique(words[near].indices, return_counts=True)
            members = np.union1d(near, close_to(used[2 * counts >= len(near)]))
            free[members] = False
            yield members


def _words(texts: pd.Series) -> tuple[sparse.csr_array, np.ndarray]:
    """Which words each text has, and a hash of each word. Numbers do not count."""
    lower = pc.utf8_lower(pa.array(texts.str[:MAX_CHARACTERS].tolist(), pa.large_string()))
    spaced = pc.replace_substring_regex(lower, r"([\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}])", r" \1 ")
    split = pc.ascii_split_whitespace(pc.replace_substring_regex(spaced, r"[^\pL\pM ]+", " "))
    found = pc.dictionary_encode(split.flatten())
    vocabulary, column = found.dictionary.to_numpy(zero_copy_only=False), found.indices.to_numpy()
    row, real = pc.list_parent_indices(split).to_numpy(), (vocabulary != "")[column]
    shape = (len(texts), len(vocabulary))
    present = sparse.csr_array((np.ones(real.sum(), bool), (row[real], column[real])), shape)
    return present, pd.util.hash_array(vocabulary)


def _partners(words: sparse.csr_array, hashes: np.ndarray, usable: np.ndarray) -> np.ndarray:
    """For each text, how many near-copies share a MinHash bucket in which that text comes first."""
    own, sizes = words[usable], np.diff(words.indptr)
    if not len(usable):
        return np.zeros(len(sizes), int)
    links = []
    for seeds in np.random.default_rng(0).integers(2**63, size=(BANDS, ROWS), dtype=np.uint64):
        band = sum(
            np.minimum.reduceat(pd.util.hash_array(hashes ^ seed)[own.indices], own.indptr[:-1])
            for seed in seeds
        )
        _, first, bucket, size = np.unique(band, True, True, True)
        linked = (size[bucket] > MIN_PARTNERS) & (first[bucket] != np.arange(len(usable)))
        links.append(usable[first[bucket][linked]] * len(sizes) + usable[linked])
    leader, follower = np.divmod(np.unique(np.concatenate(links)), len(sizes))
    shared = words[leader].multiply(words[follower]).sum(axis=1)
    is_close = shared >= MIN_SHARED * (sizes[leader] + sizes[follower] - shared)
    return np.bincount(leader[is_close], minlength=len(sizes))
