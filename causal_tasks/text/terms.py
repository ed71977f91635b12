"""The words and word pairs of each text, for linear learners."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

from causal_tasks.text.stems import Stems


@dataclass(frozen=True)
class Terms:
    """`present` is (texts, terms) of ones. Single words come first, spelt as in `words`."""

    present: sparse.csr_array
    words: np.ndarray


def find_terms(stems: Stems) -> Terms:
    joined = stems.owner[1:] == stems.owner[:-1]
    size = len(stems.vocabulary)
    pairs, distinct = pd.factorize((stems.ids[:-1].astype(np.int64) * size + stems.ids[1:])[joined])
    rows = np.concatenate([stems.owner, stems.owner[1:][joined]])
    columns = np.concatenate([stems.ids, pairs.astype(np.int32) + size])
    shape = (stems.texts, size + len(distinct))
    present = sparse.csr_array((np.ones(len(rows), np.float32), (rows, columns)), shape=shape)
    present.data[:] = 1
    return Terms(present, stems.spellings)
