"""Stage: tune the `finetuned` model. Each fold is stored as it ends, so a broken run loses only one."""

from dataclasses import asdict
from itertools import product

import numpy as np
from tqdm import tqdm

from causal_tasks.home.artifacts import Artifact, Output
from causal_tasks.models.alpha import first_alphas
from causal_tasks.models.data import FirstStage, Sample, Scores
from causal_tasks.models.finetuned.training import CURVES, Recipe, TunedFold, tune_fold
from causal_tasks.results.effect import Explanation
from causal_tasks.stages.cohort import cohort, load_sample
from causal_tasks.stages.job import Job
from causal_tasks.study import Study
from causal_tasks.text.pretrained import locate

CHECKPOINT = "checkpoint.safetensors"
OUTPUTS = "outputs.safetensors"


def tune(job: Job, aspect: str, part: tuple[int, int] = (0, 1)) -> dict[str, list[int]]:
    """One part of an aspect's folds, for each alpha that is sure to be tried. `train` does what is left."""
    units, alpha = cohort(job, aspect), job.study.alpha
    if (
        job.study.model != "finetuned"
        or units.summary["reason"]
        or not (sample := load_sample(job, aspect)).bags
    ):
        return {"folds": []}
    folds = [fold for fold in np.unique(sample.fold).tolist() if fold % part[1] == part[0]]
    for each, fold in product(first_alphas(alpha), folds):
        stored_fold(job, units.key, sample, each, fold)
    return {"folds": folds}


def tuned_first_stage(
    study: Study, sample: Sample, alpha: float, keep: tuple[Job, str] | None = None
) -> FirstStage:
    """Out-of-fold predictions. With `keep`, a job and its cohort's key, folds are stored and reused."""
    outputs, curves, sizes = np.empty((len(sample.units), 3)), [], []
    for fold in np.unique(sample.fold).tolist():
        if keep:
            stored = stored_fold(*keep, sample, alpha, fold)
            own, curve = stored.arrays(OUTPUTS)["outputs"], stored.summary["curves"]
        else:
            tuned = _tune(study, sample, alpha, fold)
            own, curve = tuned.outputs, tuned.curves
            del tuned
        outputs[sample.fold == fold] = own
        curves.append(curve)
        sizes.append(len(sample.units) - len(own))
    pooled = {name: _pooled([curve[name] for curve in curves], sizes) for name in CURVES}
    return FirstStage(Scores(outputs[:, 0], outputs[:, 2], outputs[:, 1]), curves=pooled)


def stored_fold(job: Job, cohort_key: str, sample: Sample, alpha: float, fold: int) -> Artifact:
    """One fold's checkpoint and predictions. Its key ignores the hardware, so any machine can make it."""

    def compute() -> Output:
        tuned = _tune(job.study, sample, alpha, fold)
        return Output(
            {"fold": fold, "base": job.study.tuning.base, "revision": revision, "curves": tuned.curves},
            {OUTPUTS: {"outputs": tuned.outputs}, CHECKPOINT: tuned.checkpoint},
        )

    _, revision = locate(job.study.tuning.base)
    return job.stored("fold", [cohort_key, fold, revision, asdict(_recipe(job.study, alpha))], compute)


def explain_tuned(job: Job, cohort_key: str, sample: Sample, alpha: float) -> Explanation:
    from causal_tasks.models.finetuned.explain import explain_finetuned

    def read(fold: int) -> TunedFold:
        stored = stored_fold(job, cohort_key, sample, alpha, fold)
        return TunedFold(
            stored.arrays(OUTPUTS)["outputs"], stored.summary["curves"], stored.arrays(CHECKPOINT)
        )

    folder, _ = locate(job.study.tuning.base)
    return explain_finetuned(sample, folder, job.study.tuning.max_tokens, read)


def _recipe(study: Study, alpha: float) -> Recipe:
    return Recipe(**study.tuning.model_dump(exclude={"base"}), alpha=float(alpha), seed=study.seed)


def _tune(study: Study, sample: Sample, alpha: float, fold: int) -> TunedFold:
    folder, _ = locate(study.tuning.base)
    layout = "{l_bar}{bar}| {elapsed}, at most {remaining} more"
    # The steps' shares can add up to a hair over one.
    with tqdm(total=1 + 1e-9, desc=f"Tuning fold {fold + 1}", bar_format=layout, disable=None) as bar:
        return tune_fold(sample, fold, folder, _recipe(study, alpha), bar.update)


def _pooled(curves: list[list[float]], sizes: list[int]) -> list[float]:
    """A fold that has stopped keeps its last value."""
    epochs = max(map(len, curves))
    padded = [np.pad(curve, (0, epochs - len(curve)), "edge") for curve in curves]
    return list(map(float, np.average(padded, axis=0, weights=sizes)))
