"""Stage: one aspect's effect, from its predictions."""

from dataclasses import replace
from typing import Any

from causal_tasks.effects.estimators import Predictions
from causal_tasks.effects.periods import over_time
from causal_tasks.effects.summary import assembled, figures_of
from causal_tasks.home.artifacts import Output
from causal_tasks.results.effect import Counts, Effect, Figures
from causal_tasks.results.stages import Training
from causal_tasks.stages.job import Job, Request
from causal_tasks.stages.split import clauses, load_split_reviews
from causal_tasks.stages.train import PREDICTIONS


def compute(job: Job, aspect: str) -> Output:
    study, cohort, trained = job.study, job.artifact("cohort", aspect), job.artifact("train", aspect)
    training, table = trained.result(Training), trained.table(PREDICTIONS)
    units = cohort.table("units.parquet", ["unit"])["unit"]
    segments = cohort.table("segments.parquet").reindex(units.index)
    found = figures_of(cohort.result(Counts), table, segments, training, study.headline)
    # An entity's average has no date, so only the review design has periods.
    if study.design == "review" and clauses(job).dated:
        dates = load_split_reviews(job)["date"].iloc[units]
        found = replace(found, over_time=over_time(Predictions.of(table, study.headline), dates))
    return Output(found)


def run(job: Job, request: Request) -> dict[str, Any]:
    return headline(job, str(request.aspect)).to_dict()


def headline(job: Job, aspect: str) -> Effect:
    """The effect by itself, with no refit or check beside it."""
    counts = job.artifact("cohort", aspect).result(Counts)
    return assembled(counts, lambda: [job.artifact("estimate", aspect).result(Figures)])


def load_fit(job: Job, aspect: str) -> Predictions:
    """The predictions behind the headline. Raises NotEstimable if there is none."""
    job.artifact("estimate", aspect).result(Figures)
    return Predictions.of(job.artifact("train", aspect).table(PREDICTIONS), job.study.headline)
