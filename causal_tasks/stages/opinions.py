"""Stage: what other methods make of one aspect's cohort."""

from causal_tasks.fitting.further import opinions_of
from causal_tasks.home.artifacts import Output
from causal_tasks.stages.cohort import load_cohort
from causal_tasks.stages.estimate import load_fit
from causal_tasks.stages.job import Job
from causal_tasks.stages.label import load_texts


def compute(job: Job, aspect: str) -> Output:
    fit = load_fit(job, aspect)
    return Output(opinions_of(job.study, load_cohort(job, aspect), fit, load_texts(job, with_vectors=False)))
