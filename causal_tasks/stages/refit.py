"""Stage: the refits that stand beside an aspect's effect, as baselines, placebos and other designs."""

import math
from collections.abc import Callable
from dataclasses import asdict, replace
from functools import partial
from typing import Any

import numpy as np

from causal_tasks.cohorts import placebos
from causal_tasks.cohorts.from_reviews import draft_cohort
from causal_tasks.cohorts.protocol import subsampled
from causal_tasks.effects.comparisons import comparison
from causal_tasks.home.artifacts import Artifact, Output
from causal_tasks.labels.labelled import Labelled
from causal_tasks.results.effect import Effect
from causal_tasks.stages.cohort import COHORT_SETTINGS, cohort, study_for
from causal_tasks.stages.encode import load_vectors
from causal_tasks.stages.job import Job
from causal_tasks.stages.label import aspect_index, aspects_of, label, load_labelled
from causal_tasks.stages.split import split
from causal_tasks.stages.train import train
from causal_tasks.study import Study, Window

# In a large study a refit takes a subsample with this many clauses, but keeps this many units in each arm.
# Those that a verdict sets against the effect need more than those that are only shown beside it.
SHOWN, JUDGED = (150_000, 200), (600_000, 5_000)
BASELINE_UNITS = 10_000
FIT_SETTINGS = {"model", "alpha", "headline"}


def for_refits(study: Study) -> Study:
    """Tuning a transformer for every refit would multiply the night's cost, so refits use `frozen`."""
    model = "frozen" if study.model == "finetuned" else study.model
    return study.model_copy(
        update={"model": model, "alpha": 0.5 if isinstance(study.alpha, str) else study.alpha}
    )


def watched_job(job: Job) -> Job:
    """The job whose units alerts compare by date. An entity's average has no date."""
    study = job.study
    if study.design == "review" and not study.window.peak_years:
        return job
    window = Window(start=study.window.start, end=study.window.end)
    # Only the cohort's settings change, so that the clauses, vectors and labels are the job's own.
    return replace(job, study=for_refits(study).model_copy(update={"design": "review", "window": window}))


def prepare_watch(job: Job, aspect: str) -> None:
    """Fit what alerts will need, in a task that has torch. `whystars run` raises none, and skips this."""
    if split(job).summary["dated"] and not cohort(job, aspect).summary["reason"]:
        train(watched_job(job), aspect)


def refitted(
    job: Job,
    data: Labelled,
    index: int,
    study: Study,
    size: tuple[int, int] | None = None,
    others_only: bool = False,
) -> Effect:
    """The effect of one aspect of `data`, which may differ from the job's, under `study`."""
    from causal_tasks.fitting.cohorts import effect_of

    index %= len(data.aspects)
    draft, aspect = draft_cohort(data, index, study, others_only), data.aspects[index]
    if size and len(draft.members) > size[0]:
        rarer = np.bincount(draft.units["treatment"], minlength=2).min()
        share = max(size[0] / len(draft.members), size[1] / max(rarer, 1))
        draft = subsampled(draft, math.ceil(share * len(draft.units)), False, study.seed)
    blank = draft.blank(aspect.name, aspect.contrast)
    return effect_of(blank, draft, study, data.corpus.texts, data.tone, load_vectors(job))


def refit(job: Job, aspect: str) -> Artifact:
    """Its summary maps names to comparisons. Those that do not depend on the aspect are made once."""
    units, index, study = cohort(job, aspect), aspect_index(job, aspect), for_refits(study_for(job, aspect))
    design, seed, polar = study.design, study.seed, aspects_of(job)[index].contrast == "polarity"
    data = partial(load_labelled, job)

    def shared(name: str, plant: Callable[[Labelled, str, int], Labelled]) -> dict[str, Any]:
        most = min(study.subsample or BASELINE_UNITS, BASELINE_UNITS)
        small = study.model_copy(update={"subsample": most, "window": job.study.window})
        inputs = [name, label(job).key, small.model_dump(mode="json", include=COHORT_SETTINGS | FIT_SETTINGS)]
        return job.stored(
            "baseline",
            inputs,
            lambda: Output(
                asdict(comparison(name, refitted(job, plant(data(), design, seed), -1, small, SHOWN)))
            ),
        ).summary

    def compute() -> Output:
        if units.summary["reason"]:
            return Output({"comparisons": {}})
        found = {"placebo": shared("placebo", placebos.marked_sentences)}
        if polar:
            found["any_remark"] = shared("any_remark", placebos.random_remarks)
        own: dict[str, Effect] = {}
        if design == "review" and not polar and study.trim:
            own["length_rule"] = refitted(
                job, data(), index, study.model_copy(update={"trim": False}), JUDGED
            )
        if design != "review":
            own["same_ratings"] = refitted(
                job, placebos.same_ratings(data(), index, seed), index, study, JUDGED
            )
        if design != "review" and split(job).summary["dated"]:
            history = study.model_copy(update={"design": "history"})
            if design == "entity":
                own["history"] = refitted(job, data(), index, history, SHOWN)
            own["other_reviews"] = refitted(job, data(), index, history, SHOWN, others_only=True)
        return Output(
            {"comparisons": found | {name: asdict(comparison(name, each)) for name, each in own.items()}}
        )

    return job.stored("refit", [units.key, study.model_dump(include=FIT_SETTINGS)], compute)
