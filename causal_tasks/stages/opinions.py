"""Stage: what other methods make of one aspect's cohort."""

from dataclasses import asdict, replace

import numpy as np
import pandas as pd
from pydantic import TypeAdapter

from causal_tasks.cohorts.cohort import Cohort
from causal_tasks.cohorts.evidence import sample_of
from causal_tasks.effects.estimators import Predictions
from causal_tasks.home.artifacts import Output
from causal_tasks.results.effect import Effect
from causal_tasks.results.opinions import Opinion
from causal_tasks.stages.cohort import load_cohort
from causal_tasks.stages.job import Job
from causal_tasks.stages.label import load_labelled
from causal_tasks.stages.train import train
from causal_tasks.study import Study

UNITS = (5_000, 15_000)
CLAUSES = 150_000
OPINIONS = TypeAdapter(dict[str, Opinion])


def opinions(job: Job, aspect: str) -> dict[str, Opinion]:
    """For an aspect whose effect could be estimated."""
    trained = train(job, aspect)

    def compute() -> Output:
        data, predictions = load_labelled(job), trained.table("predictions.parquet")
        found = opinions_of(load_cohort(job, aspect), predictions, job.study, data.corpus.texts, data.tone)
        return Output({name: asdict(each) for name, each in found.items()})

    stored = job.stored("opinions", [trained.key, job.study.headline], compute)
    return OPINIONS.validate_python(stored.summary)


def opinions_of(
    cohort: Cohort, predictions: pd.DataFrame, study: Study, texts: pd.DataFrame, tone: np.ndarray
) -> dict[str, Opinion]:
    """On random units, fewer if their texts are long. Nothing is stored."""
    from causal_tasks.opinions.agreement import among, second_opinions

    most = np.clip(CLAUSES * len(cohort.units) // max(len(cohort.members), 1), *UNITS)
    drawn = np.random.default_rng(study.seed).permutation(len(cohort.units)) < most
    sample = sample_of(cohort.among(drawn), texts, tone, None)
    return second_opinions(sample, among(Predictions.of(predictions, study.headline), drawn), study.seed)


def with_opinions(effect: Effect, found: dict[str, Opinion]) -> Effect:
    from causal_tasks.opinions.agreement import agreement_checks

    return replace(effect, opinions=found, checks=effect.checks + agreement_checks(found))
