"""One aspect's cohort, drafted from labelled reviews."""

from dataclasses import replace

import numpy as np
import pandas as pd

from causal_tasks.cohorts import protocol
from causal_tasks.cohorts.adjustment import field_values, other_aspects
from causal_tasks.cohorts.cohort import Draft
from causal_tasks.cohorts.designs import DESIGNS, MIN_WORDS, select_units
from causal_tasks.cohorts.exploration import explored
from causal_tasks.cohorts.remainder import trim_controls
from causal_tasks.labels.labelled import Labelled
from causal_tasks.study import Study


def draft_cohort(data: Labelled, index: int, study: Study, others_only: bool = False) -> Draft:
    """`study.window` must have its dates. `others_only` takes the mentioners' ratings out of the outcome."""
    polar = data.aspects[index].contrast == "polarity"
    within = protocol.in_window(data.reviews["date"], study.window)
    split = data.aspects[index].discovered
    usable = within & ~explored(data.reviews, split) if split else within
    selection = select_units(
        study.design, data.aspects[index].contrast, data.reviews, data.labels_of(index), usable, others_only
    )
    if split:
        first = selection.steps[0]
        selection.steps[0] = replace(first, rule=f"{first.rule} outside the part that it was discovered on")
    units = selection.units.assign(key=data.reviews["key"].to_numpy()[selection.units["unit"]])
    treatment = units["treatment"].to_numpy()

    clauses = data.corpus.clauses.assign(position=selection.owner[data.corpus.clauses["review"]])
    clauses = clauses[clauses["position"] >= 0].sort_values("position", kind="stable")
    removed, length = _remove_aspect(data, index, clauses, treatment, study)
    left = clauses[~removed]

    # Segments are adjusted for too, or the effect within one would not be right.
    fields = field_values(data.reviews, selection.owner, len(units), study.adjusted)
    # A clause on two aspects leaves X, but still shows what was said of the other one.
    shown = clauses if polar and study.design == "review" else left
    others = other_aspects(data, None if study.design == "history" else index, shown, len(units))
    noun = DESIGNS[study.design].units
    draft = Draft(
        units,
        selection.covariates.join(fields.add_prefix("field:")).assign(length=np.log1p(length), **others),
        fields[list(dict.fromkeys(study.segments))],
        left.reset_index(drop=True),
        selection.steps,
        affected=float((treatment == (0 if polar else 1)).sum() / max(len(selection.eligible), 1)),
        arms=(f"{noun} are negative", f"{noun} are positive")
        if polar
        else (f"{noun} do not mention it", f"{noun} mention it"),
        remedy="Add keywords or more reviews."
        if noun == "reviews"
        else "Add keywords, or use --design review.",
    )
    draft = _with_enough_text(draft, data, study.design, polar)
    if study.standardise:
        group = data.reviews[f"field:{study.standardise}"]
        draft = protocol.standardised(draft, selection.eligible, group, study.standardise)
    if not within.all():
        draft = replace(draft, remedy=f"{draft.remedy} Or widen the window.")
    return protocol.subsampled(draft, study.subsample, study.balanced, study.seed)


def _remove_aspect(
    data: Labelled, index: int, clauses: pd.DataFrame, treatment: np.ndarray, study: Study
) -> tuple[np.ndarray, np.ndarray]:
    """Which clauses leave X, and the one count of each unit's length that a model may have.

    Text is removed in whole pieces: clauses, sentences or reviews. A model that knew both how many pieces
    there were and how many are left could subtract one from the other, and so learn the treatment.
    """
    mention, by_review = data.aspects[index].contrast == "mention", study.design == "review"
    level = clauses["review"] if not by_review else clauses["sentence"] if mention else clauses.index
    _, first, piece = np.unique(level, return_index=True, return_inverse=True)
    heads = clauses.iloc[first]
    unit = heads["position"].to_numpy()
    # Earlier text comes before the treatment, so all of it stays.
    own = data.mentions[clauses.index, index] & (study.design != "history")
    if study.design == "entity":
        own |= clauses["review"].isin(data.labels_of(index).query("label != 'unknown'")["review"]).to_numpy()
    removed = np.bincount(piece, own, minlength=len(first)) > 0
    if trimmed := mention and study.trim:
        keys = (
            data.reviews["key"].to_numpy()[heads["review"]]
            ^ data.corpus.texts["key"].to_numpy()[heads["row"]]
        )
        removed = trim_controls(unit, removed, keys, treatment, study.seed)
    counted = unit[~removed] if by_review and not trimmed else unit
    return removed[piece], np.bincount(counted, minlength=len(treatment))


def _with_enough_text(draft: Draft, data: Labelled, design: str, polar: bool) -> Draft:
    if design == "history" or (design == "review" and polar):
        return draft
    if design == "review":
        return draft.keep(draft.sizes > 0, "with other text left")
    left = np.bincount(draft.members["position"], data.corpus.words[draft.members["row"]], len(draft.units))
    return draft.keep(left >= MIN_WORDS, f"with at least {MIN_WORDS} words of other text")
