"""Stage: fit and calibrate one aspect's model, ending at the table of out-of-fold predictions."""

from causal_tasks.home.artifacts import Artifact, Output
from causal_tasks.home.cache import model_stamp
from causal_tasks.stages.cohort import cohort, load_cohort
from causal_tasks.stages.encode import load_vectors
from causal_tasks.stages.job import Job
from causal_tasks.stages.label import load_labelled


def train(job: Job, aspect: str) -> Artifact:
    study, units = job.study, cohort(job, aspect)

    def compute() -> Output:
        if units.summary["reason"]:
            return Output({"reason": units.summary["reason"]})
        from causal_tasks.fitting.cohorts import fit_cohort
        from causal_tasks.stages.scorable import for_scoring

        found, data = load_cohort(job, aspect), load_labelled(job)
        fitted = fit_cohort(study, found, data.corpus.texts, data.tone, load_vectors(job), (job, units.key))
        scoring = Output({}) if found.members.empty else for_scoring(job, aspect, found.units, fitted)
        return Output(
            {"reason": None, **fitted.summary, **scoring.summary},
            {
                "predictions.parquet": fitted.predictions,
                "traits.parquet": fitted.traits,
                "weights.safetensors": fitted.weights,
                **scoring.files,
            },
        )

    tuning = study.model == "finetuned" and [study.tuning.model_dump(), model_stamp(study.tuning.base)]
    return job.stored("train", [units.key, study.model, study.alpha, tuning], compute)
