"""Stage: one aspect's effect, from its predictions."""

from dataclasses import replace

from causal_tasks.effects.results import Effect, Step
from causal_tasks.effects.summary import stars_at_stake, summarise
from causal_tasks.errors import NotEstimable
from causal_tasks.stages.cohort import cohort, load_cohort
from causal_tasks.stages.job import Artifact, Job, Output
from causal_tasks.stages.label import aspect_index, aspects_of
from causal_tasks.stages.train import train


def estimate(job: Job, aspect: str) -> Artifact:
    """Its summary is the Effect."""
    units, trained = cohort(job, aspect).summary, train(job, aspect)

    def compute() -> Output:
        effect = Effect(
            aspect,
            "not_estimable",
            reason=units["reason"],
            contrast=aspects_of(job)[aspect_index(job, aspect)].contrast,
            n_treated=units["n_treated"],
            n_control=units["n_control"],
            cohort=[Step(**step) for step in units["steps"]],
            notes=units["notes"],
        )
        if effect.reason:
            return Output(effect.to_dict())
        try:
            effect = summarise(
                effect, trained.table("predictions.parquet"), load_cohort(job, aspect).segments
            )
        except NotEstimable as reason:
            return Output(replace(effect, reason=str(reason)).to_dict())
        effect = replace(
            effect,
            stars_at_stake=stars_at_stake(effect, units["population"]),
            diagnostics={**effect.diagnostics, "temperature": trained.summary["temperature"]},
            training=trained.summary["curves"],
        )
        return Output(effect.to_dict())

    return job.stored("estimate", [trained.key], compute)
