"""Stage: for whom one aspect matters. The report gathers the stars at stake for each entity."""

from dataclasses import asdict

import pandas as pd

from causal_tasks.cohorts.cohort import Cohort
from causal_tasks.cohorts.protocol import in_window
from causal_tasks.effects.estimators import Predictions
from causal_tasks.effects.overlap import require_overlap
from causal_tasks.errors import NotEstimable
from causal_tasks.heterogeneity.entities import by_entity, entity_stakes
from causal_tasks.heterogeneity.forest import installed
from causal_tasks.heterogeneity.summary import heterogeneity
from causal_tasks.home.artifacts import Artifact, Output
from causal_tasks.results.effect import Effect
from causal_tasks.results.heterogeneity import Heterogeneity
from causal_tasks.stages.cohort import cohort, load_cohort, study_for
from causal_tasks.stages.job import Job
from causal_tasks.stages.split import load_split_reviews
from causal_tasks.stages.train import train
from causal_tasks.study import Study


def heterogeneity_of(study: Study, found: Cohort, predictions: pd.DataFrame) -> Heterogeneity | None:
    """None if the study names no segment or covariate, or if there is no effect to vary."""
    if not study.adjusted:
        return None
    try:
        require_overlap(Predictions.of(predictions))
    except NotEstimable:
        return None
    variables = pd.DataFrame({name: found.covariates[f"field:{name}"] for name in study.adjusted})
    fit = Predictions.of(predictions, study.headline)
    return heterogeneity(fit, found.units, variables, found.segments, study.seed)


def whom(job: Job, aspect: str) -> Artifact:
    """Its summary holds the Effect's `heterogeneity`."""
    study, trained = job.study, train(job, aspect)

    def compute() -> Output:
        found = None
        if study.adjusted and not cohort(job, aspect).summary["reason"]:
            found = heterogeneity_of(study, load_cohort(job, aspect), trained.table("predictions.parquet"))
        return Output({"heterogeneity": found and asdict(found)})

    # Installing the extra must not leave its absence in the store.
    return job.stored("whom", [trained.key, study.headline, bool(study.adjusted) and installed()], compute)


def stakes_by_entity(job: Job, effects: list[Effect]) -> pd.DataFrame:
    """A row for each entity and estimable aspect."""
    reviews, tables = load_split_reviews(job), []
    for effect in effects:
        if effect.status == "ok":
            counted = reviews["readable"] & in_window(reviews["date"], study_for(job, effect.aspect).window)
            counts = reviews["entity"][counted].value_counts().sort_index()
            fit = Predictions.of(train(job, effect.aspect).table("predictions.parquet"), job.study.headline)
            entity = cohort(job, effect.aspect).table("units.parquet", ["entity"])["entity"]
            tables.append(entity_stakes(effect, fit, entity, counts, job.study.design == "review"))
    return by_entity(tables)
