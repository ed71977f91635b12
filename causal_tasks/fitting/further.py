"""Two analyses that follow a fit: for whom the effect is larger, and what other methods estimate."""

import numpy as np
import pandas as pd

from causal_tasks.cohorts.cohort import Cohort
from causal_tasks.cohorts.samples import sample_of
from causal_tasks.effects.estimators import Predictions
from causal_tasks.fitting.cohorts import Texts
from causal_tasks.heterogeneity.summary import heterogeneity
from causal_tasks.opinions.agreement import among, second_opinions
from causal_tasks.results.effect import SecondOpinions, Variation
from causal_tasks.study import Study

OPINION_UNITS = (5_000, 15_000)
OPINION_CLAUSES = 150_000


def variation_of(study: Study, cohort: Cohort, fit: Predictions) -> Variation:
    if not study.adjusted:
        return Variation()
    variables = pd.DataFrame({name: cohort.covariates[f"field:{name}"] for name in study.adjusted})
    return Variation(heterogeneity=heterogeneity(fit, cohort.units, variables, cohort.segments, study.seed))


def opinions_of(study: Study, cohort: Cohort, fit: Predictions, texts: Texts) -> SecondOpinions:
    """The methods are slow, so they get random units, and fewer if their texts are long."""
    most = np.clip(OPINION_CLAUSES * len(cohort.units) // max(len(cohort.members), 1), *OPINION_UNITS)
    drawn = np.random.default_rng(study.seed).permutation(len(cohort.units)) < most
    sample = sample_of(cohort.among(drawn), texts.texts, texts.tone, None)
    return SecondOpinions(opinions=second_opinions(sample, among(fit, drawn), study.seed))
