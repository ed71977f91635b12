"""Stage: one aspect's effect and its checks, from its predictions and the refits."""

from dataclasses import replace

from pydantic import TypeAdapter

from causal_tasks.effects.comparisons import comparison_checks
from causal_tasks.effects.estimators import Predictions
from causal_tasks.effects.periods import over_time
from causal_tasks.effects.summary import summarise
from causal_tasks.home.artifacts import Artifact, Output
from causal_tasks.report.privacy import with_names_masked
from causal_tasks.results.effect import Effect, Segment
from causal_tasks.stages.cohort import cohort
from causal_tasks.stages.forest import whom
from causal_tasks.stages.job import Job
from causal_tasks.stages.opinions import opinions, with_opinions
from causal_tasks.stages.refit import refit
from causal_tasks.stages.shown import as_quoted, names_of
from causal_tasks.stages.split import load_split_reviews, split
from causal_tasks.stages.train import train

EFFECT = TypeAdapter(Effect)


def headline(job: Job, aspect: str) -> Effect:
    """The effect by itself, with no refit beside it."""
    effect, trained = EFFECT.validate_python(cohort(job, aspect).summary), train(job, aspect)
    if effect.reason:
        return effect
    predictions, traits = (trained.table(f"{name}.parquet") for name in ("predictions", "traits"))
    segments = cohort(job, aspect).table("segments.parquet").reindex(traits.index)
    return summarise(effect, predictions, traits, segments, trained.summary, job.study.headline)


def estimate(job: Job, aspect: str) -> Artifact:
    """Its summary is the Effect."""
    trained, refits = train(job, aspect), refit(job, aspect)
    varied = whom(job, aspect)

    def compute() -> Output:
        effect = headline(job, aspect)
        if effect.status == "ok":
            effect = EFFECT.validate_python(effect.to_dict() | refits.summary | varied.summary)
            effect = replace(effect, checks=effect.checks + comparison_checks(effect))
            effect = replace(effect, over_time=_over_time(job, aspect))
            effect = with_opinions(effect, opinions(job, aspect))
        return Output(with_names_masked(effect.to_dict(), names_of(job).mask))

    return as_quoted(job, job.stored("estimate", [trained.key, refits.key, varied.key], compute))


def _over_time(job: Job, aspect: str) -> list[Segment]:
    """An entity's average has no date, so only the review design has periods."""
    if job.study.design != "review" or not split(job).summary["dated"]:
        return []
    dates = load_split_reviews(job)["date"].iloc[cohort(job, aspect).table("units.parquet", ["unit"])["unit"]]
    return over_time(
        Predictions.of(train(job, aspect).table("predictions.parquet"), job.study.headline), dates
    )
