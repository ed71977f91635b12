"""Stage: the words behind one aspect's model, and the quotes behind its labels."""

from contextlib import suppress

import numpy as np

from causal_tasks.cohorts.quotes import examples_of
from causal_tasks.errors import NotEstimable
from causal_tasks.home.artifacts import Output
from causal_tasks.models.interface import part_of
from causal_tasks.results.effect import Wording
from causal_tasks.results.stages import Training
from causal_tasks.stages.job import Job
from causal_tasks.stages.label import load_labelled
from causal_tasks.stages.train import FITTED_WEIGHTS, fitted


def compute(job: Job, aspect: str) -> Output:
    """An aspect with no overlap is explained too, since its words show what gives the treatment away."""
    trained, explain = job.artifact("train", aspect), part_of(job.study.model, "explain")
    found, rows = None, np.empty(0, dtype=int)
    with suppress(NotEstimable):
        training = trained.result(Training)
        # `borrowed` is None when the cohort has no text, and then there are no words to explain.
        if explain and training.borrowed is not None:
            found = explain(fitted(job, aspect, trained.arrays(FITTED_WEIGHTS), training.alpha))
            rows = job.artifact("cohort", aspect).table("members.parquet", ["row"])["row"].to_numpy()
    examples = examples_of(load_labelled(job), job.index_of(aspect), rows, found)
    return Output(Wording(explanation=found, examples=examples))
