"""What the train stage stores so that its model can score new text, and be set against another."""

from pathlib import Path

import numpy as np
import pandas as pd

from causal_tasks.home.artifacts import Content, Output
from causal_tasks.home.trained import HELD_OUT
from causal_tasks.models.data import FOLDS
from causal_tasks.models.description import DESCRIPTION, MEANING, WEIGHTS, Description, checkpoint_name
from causal_tasks.models.fit import Fit
from causal_tasks.models.words.vocabulary import term_keys
from causal_tasks.stages.cohort import cohort, load_sample
from causal_tasks.stages.encode import encode
from causal_tasks.stages.job import Job
from causal_tasks.stages.label import aspect_index, aspects_of, label


def for_scoring(job: Job, aspect: str, units: pd.DataFrame, fitted: Fit) -> Output:
    """The summary's `borrowed` gives the store's key of each file that another artifact holds."""
    study, weights = job.study, dict(fitted.weights)
    files: dict[str, Content] = {HELD_OUT: _held_out(units, fitted)}
    borrowed, encoder, base, folds = {}, None, None, FOLDS
    if study.needs_vectors:
        encoder = (_anywhere(study.encoder), encode(job).summary["revision"])
        borrowed[MEANING] = f"{label(job).files}/{MEANING}"
    if study.model == "finetuned":
        from causal_tasks.stages.tune import CHECKPOINT, stored_fold

        sample = load_sample(job, aspect)
        used = np.unique(sample.fold).tolist()
        tuned = [stored_fold(job, cohort(job, aspect).key, sample, fitted.summary["alpha"], n) for n in used]
        borrowed |= {checkpoint_name(n): f"{each.files}/{CHECKPOINT}" for n, each in enumerate(tuned)}
        base, folds = (_anywhere(study.tuning.base), tuned[0].summary["revision"]), len(tuned)
    elif study.model == "words":
        bags = load_sample(job, aspect).bags
        assert bags is not None
        weights["terms"] = term_keys(bags)[weights["terms"]]
        del weights["contributions"], weights["from_covariates"]
    about = Description(
        model=study.model,
        design=study.design,
        aspects=aspects_of(job),
        index=aspect_index(job, aspect),
        encoder=encoder,
        base=base,
        max_tokens=study.tuning.max_tokens,
        folds=folds,
    )
    files |= {DESCRIPTION: about.model_dump_json(indent=1).encode(), WEIGHTS: weights}
    return Output({"borrowed": borrowed}, files)


def _anywhere(name: str) -> str:
    """A model's name on the hub, or its folder as seen from any working directory."""
    return str(Path(name).absolute()) if Path(name).is_dir() else name


def _held_out(units: pd.DataFrame, fitted: Fit) -> pd.DataFrame:
    """Each unit's error under the fold that left it out, from its text alone, as new text is scored."""
    raw = fitted.predictions[fitted.predictions["fit"] == "raw"]
    arms = raw[["outcome_if_untreated", "outcome_if_treated"]].to_numpy().T
    if "from_covariates" in fitted.weights:
        arms = arms - fitted.weights["from_covariates"][1:]
    error = np.where(units["treatment"] == 1, arms[1], arms[0]) - units["outcome"]
    return units[["key", "treatment", "outcome"]].assign(squared_error=error**2)
