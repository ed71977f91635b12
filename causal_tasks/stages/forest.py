"""Stage: for whom one aspect's effect is larger, by segment and by a causal forest."""

from causal_tasks.fitting.further import variation_of
from causal_tasks.heterogeneity.forest import installed
from causal_tasks.home.artifacts import Output
from causal_tasks.results.effect import Variation
from causal_tasks.stages.cohort import load_cohort
from causal_tasks.stages.estimate import load_fit
from causal_tasks.stages.job import Job


def inputs(job: Job, aspect: str) -> bool:
    """Whether the forest's library is installed, so that installing it makes this stage run again."""
    return bool(job.study.adjusted) and installed()


def compute(job: Job, aspect: str) -> Output:
    if not job.study.adjusted:
        return Output(Variation())
    return Output(variation_of(job.study, load_cohort(job, aspect), load_fit(job, aspect)))
