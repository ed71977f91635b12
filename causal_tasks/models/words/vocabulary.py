"""Words and word pairs by a key that means the same in any corpus."""

import numpy as np
import pandas as pd
from scipy import sparse

from causal_tasks.models.data import Bags
from causal_tasks.text.corpus import text_keys
from causal_tasks.text.stems import stem_texts


def term_keys(bags: Bags) -> np.ndarray:
    """A key for each column of `bags.terms`: the stems, and then the pairs in order of first use."""
    stems = stem_texts(bags.texts)
    keys = text_keys(pd.Series(stems.vocabulary))
    pairs = keys[stems.ids[:-1]] * np.uint64(0x9E3779B97F4A7C15) + keys[stems.ids[1:]]
    return np.concatenate([keys, pd.unique(pairs[stems.owner[1:] == stems.owner[:-1]])])


def counts_of(bags: Bags, known: np.ndarray) -> sparse.csr_array:
    """(units, known terms): how many of each unit's clauses hold the term."""
    column = pd.Index(known).get_indexer(term_keys(bags))
    own = np.flatnonzero(column >= 0)
    ones = np.ones(len(own), dtype=np.float32)
    placed = sparse.csr_array((ones, (own, column[own])), shape=(len(column), len(known)))
    return bags.counts @ placed
