"""A cohort as a model's input."""

import numpy as np
import pandas as pd

from causal_tasks.cohorts.cohort import Cohort
from causal_tasks.models.data import Bags, Sample
from causal_tasks.text.stems import stem_texts
from causal_tasks.text.terms import find_terms
from causal_tasks.text.vectors import Vectors

# A unit with more clauses than this is sampled evenly, which bounds memory and keeps sums within fp16.
MAX_BAG_CLAUSES = 20_000


def sample_of(cohort: Cohort, texts: pd.DataFrame, tone: np.ndarray, vectors: Vectors | None) -> Sample:
    bags = None if cohort.members.empty else bags_of(cohort.members, len(cohort.units), texts, tone, vectors)
    return Sample(cohort.units, cohort.covariates, bags)


def bags_of(
    members: pd.DataFrame, units: int, texts: pd.DataFrame, tone: np.ndarray, vectors: Vectors | None
) -> Bags:
    """Gather what these clauses need, and no more. `tone` and `vectors` go with `texts`."""
    position = members["position"].to_numpy(int)
    if (sizes := np.bincount(position, minlength=units)).max(initial=0) > MAX_BAG_CLAUSES:
        place = np.arange(len(position)) - (np.cumsum(sizes) - sizes)[position]
        members = members[place % -(-sizes // MAX_BAG_CLAUSES)[position] == 0]
    rows, used = pd.factorize(members["row"].to_numpy())
    own = texts["text"].iloc[used]
    terms = find_terms(stem_texts(own))
    return Bags(
        offsets=np.searchsorted(members["position"].to_numpy(), np.arange(units + 1)),
        rows=rows,
        texts=own.reset_index(drop=True),
        terms=terms.present,
        words=terms.words,
        tone=tone[used],
        vectors=None if vectors is None else vectors[used],
        review=members["review"].to_numpy(),
        sentence=members["sentence"].to_numpy(),
    )
