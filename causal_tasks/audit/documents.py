"""Real texts, read once, in which the paper's confounder can be planted again and again."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from causal_tasks.cohorts.samples import bags_of
from causal_tasks.effects.estimators import Predictions, aipw
from causal_tasks.labels.pretrained import read_texts
from causal_tasks.models.data import FOLDS, Bags, Sample, Scores, prediction_table
from causal_tasks.results.effect import Estimate
from causal_tasks.simulate.planted import Draw
from causal_tasks.store import Store
from causal_tasks.study import Study
from causal_tasks.study.models import MODELS
from causal_tasks.text.corpus import build_documents, runs


@dataclass(frozen=True)
class Documents:
    """The first `documents` bags are real, and each later one is a complaint that can be planted."""

    bags: Bags
    documents: int

    @classmethod
    def of(cls, documents: Sequence[str], complaints: Sequence[str], study: Study, store: Store) -> Self:
        corpus = build_documents(pd.Series([*documents, *complaints]))
        tone, vectors = read_texts(store, study, corpus.texts)
        count = len(documents) + len(complaints)
        vectors = vectors if MODELS[study.model].reads_vectors else None
        return cls(bags_of(corpus.clauses, count, corpus.texts, tone, vectors), len(documents))

    def sample(
        self, drawn: Draw, chosen: np.ndarray, random: np.random.Generator, plant: bool = True
    ) -> Sample:
        """The `chosen` documents as units, with a random complaint put first in each of the hidden class."""
        bags = self.bags
        complaint = random.integers(self.documents, len(bags.sizes), len(chosen))
        parts = np.column_stack([complaint, chosen]).ravel()
        lengths = (
            bags.sizes[parts] * np.column_stack([drawn.hidden & plant, np.ones_like(drawn.hidden)]).ravel()
        )
        taken = runs(bags.offsets[parts], lengths)
        assert bags.review is not None
        assert bags.sentence is not None
        planted = replace(
            bags,
            offsets=np.append(0, np.cumsum(lengths)[1::2]),
            rows=bags.rows[taken],
            review=bags.review[taken],
            sentence=bags.sentence[taken],
        )
        return replace(bare_sample(drawn, random.permutation(len(chosen)) % FOLDS), bags=planted)


def bare_sample(drawn: Draw, fold: np.ndarray) -> Sample:
    units = pd.DataFrame({"treatment": drawn.treatment, "outcome": drawn.outcome, "fold": fold})
    return Sample(units.assign(cluster=units.index), units[[]])


def oracle(drawn: Draw) -> Estimate:
    """AIPW given the true propensity and outcomes: what sampling noise alone leaves."""
    truth = Scores(
        np.log(drawn.propensity / (1 - drawn.propensity)),
        drawn.outcome_if_untreated,
        drawn.outcome_if_treated,
    )
    return aipw(
        Predictions.of(prediction_table(bare_sample(drawn, drawn.treatment), {"true": truth}), "true")
    )
