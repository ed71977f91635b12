"""Tuning one fold of the `finetuned` model."""

from tqdm import tqdm

from causal_tasks.models.data import Fold, Sample
from causal_tasks.models.finetuned.training import Recipe, tune_fold
from causal_tasks.study import Study
from causal_tasks.text.pretrained import locate


def tune(sample: Sample, study: Study, alpha: float, fold: int) -> Fold:
    recipe = Recipe(**study.tuning.model_dump(exclude={"base"}), alpha=float(alpha), seed=study.seed)
    layout = "{l_bar}{bar}| {elapsed}, at most {remaining} more"
    # The steps' shares can add up to a hair over one.
    with tqdm(total=1 + 1e-9, desc=f"Tuning fold {fold + 1}", bar_format=layout, disable=None) as bar:
        return tune_fold(sample, fold, locate(study.tuning.base)[0], recipe, bar.update)
