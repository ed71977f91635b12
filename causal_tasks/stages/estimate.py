"""Stage: one aspect's effect and its checks, from its predictions and the refits."""

from dataclasses import replace

from pydantic import TypeAdapter

from causal_tasks.effects.comparisons import comparison_checks
from causal_tasks.effects.results import Effect
from causal_tasks.effects.summary import summarise
from causal_tasks.stages.cohort import cohort, load_cohort
from causal_tasks.stages.job import Artifact, Job, Output
from causal_tasks.stages.opinions import opinions, with_opinions
from causal_tasks.stages.refit import refit
from causal_tasks.stages.train import train
from causal_tasks.stages.whom import whom

EFFECT = TypeAdapter(Effect)


def headline(job: Job, aspect: str) -> Effect:
    """The effect by itself, with no refit beside it."""
    effect, trained = EFFECT.validate_python(cohort(job, aspect).summary), train(job, aspect)
    if effect.reason:
        return effect
    predictions, traits = (trained.table(f"{name}.parquet") for name in ("predictions", "traits"))
    segments = load_cohort(job, aspect).segments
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
            effect = with_opinions(effect, opinions(job, aspect))
        return Output(effect.to_dict())

    return job.stored("estimate", [trained.key, refits.key, varied.key], compute)
