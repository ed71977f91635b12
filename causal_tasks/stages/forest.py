"""Stage: for whom one aspect's effect is larger, by segment and by a causal forest."""

from causal_tasks.fitting.further import variation_of
from causal_tasks.home.artifacts import Output
from causal_tasks.results.effect import Variation
from causal_tasks.stages.code import installed_version
from causal_tasks.stages.cohort import load_cohort
from causal_tasks.stages.estimate import load_fit
from causal_tasks.stages.job import Job


def inputs(job: Job, aspect: str) -> str | None:
    """Installing or upgrading the extra gives a new result."""
    return installed_version("econml") if job.study.adjusted else None


def compute(job: Job, aspect: str) -> Output:
    if not job.study.adjusted:
        return Output(Variation())
    return Output(variation_of(job.study, load_cohort(job, aspect), load_fit(job, aspect)))
