"""Stage: fit the model whose units alerts compare by date. An entity's average has no date."""

from causal_tasks.fitting.refits import for_refits
from causal_tasks.results.effect import Counts
from causal_tasks.stages.graph import STAGES
from causal_tasks.stages.job import Job, Request
from causal_tasks.stages.split import clauses
from causal_tasks.study import Window


def run(job: Job, request: Request) -> dict[str, list[str]]:
    estimable = [
        each.name for each in job.aspects if not job.artifact("cohort", each.name).result(Counts).reason
    ]
    names = estimable if clauses(job).dated else []
    for name in names:
        watched(job).artifact("train", name)
    return {"aspects": names}


def watched(job: Job) -> Job:
    """Only the cohort and the model change, so that the clauses, vectors and labels are the job's own."""
    study = job.study
    if not STAGES["watch"].applies(study):
        return job
    window = Window(start=study.window.start, end=study.window.end)
    return job.with_settings(for_refits(study).model_copy(update={"design": "review", "window": window}))
