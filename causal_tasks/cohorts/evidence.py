"""A cohort as a model's input."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from causal_tasks.cohorts.cohort import Cohort
from causal_tasks.models.data import Bags, Sample
from causal_tasks.text.mentions import stem_texts
from causal_tasks.text.terms import find_terms


def sample_of(
    cohort: Cohort, texts: pd.DataFrame, tone: np.ndarray, vectors: Callable[[np.ndarray], np.ndarray] | None
) -> Sample:
    """Gather what the cohort's own clauses need. `vectors` looks sentence vectors up by key."""
    if cohort.members.empty:
        return Sample(cohort.units, cohort.covariates)
    rows, used = pd.factorize(cohort.members["row"].to_numpy())
    own = texts["text"].iloc[used]
    terms = find_terms(stem_texts(own))
    bags = Bags(
        offsets=np.searchsorted(cohort.members["position"].to_numpy(), np.arange(len(cohort.units) + 1)),
        rows=rows,
        texts=own.reset_index(drop=True),
        terms=terms.present,
        words=terms.words,
        tone=tone[used],
        vectors=vectors(texts["key"].to_numpy()[used]) if vectors else None,
        review=cohort.members["review"].to_numpy(),
        sentence=cohort.members["sentence"].to_numpy(),
    )
    return Sample(cohort.units, cohort.covariates, bags)
