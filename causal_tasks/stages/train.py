"""Stage: fit and calibrate one aspect's model, ending at the table of out-of-fold predictions."""

from causal_tasks.stages.cohort import cohort, load_sample
from causal_tasks.stages.job import Artifact, Job, Output


def train(job: Job, aspect: str) -> Artifact:
    study, units = job.study, cohort(job, aspect)

    def compute() -> Output:
        if units.summary["reason"]:
            return Output({"reason": units.summary["reason"]})
        from causal_tasks.models.fit import fit

        fitted = fit(load_sample(job, aspect), study.model, study.alpha, study.seed)
        return Output(
            {"reason": None, "temperature": fitted.temperature, "curves": fitted.curves},
            {"predictions.parquet": fitted.predictions, "weights.safetensors": fitted.weights},
        )

    return job.stored("train", [units.key, study.model, study.alpha], compute)
