"""One aspect's cohort, drafted from labelled reviews."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from causal_tasks.cohorts.cohort import Draft
from causal_tasks.cohorts.designs import DESIGNS, MIN_WORDS, Selection, select_units
from causal_tasks.cohorts.remainder import trim_controls
from causal_tasks.study import Aspect, Study
from causal_tasks.text.corpus import Corpus


@dataclass(frozen=True)
class Labelled:
    """Reviews in their canonical order, with what the labeller found in them.

    `reviews` has entity, date, rating, readable, key and the study's typed fields. `mentions` is
    (clauses, aspects), `tone` is per distinct text, and `labels` is from `label_reviews`.
    """

    reviews: pd.DataFrame
    corpus: Corpus
    aspects: tuple[Aspect, ...]
    mentions: np.ndarray
    tone: np.ndarray
    labels: pd.DataFrame


def draft_cohort(data: Labelled, index: int, study: Study) -> Draft:
    aspect = data.aspects[index]
    labels = data.labels[data.labels["aspect"] == index]
    selection = select_units(study.design, aspect.contrast, data.reviews, labels)
    units = selection.units.assign(key=data.reviews["key"].to_numpy()[selection.units["unit"]])

    clauses = data.corpus.clauses.assign(position=selection.owner[data.corpus.clauses["review"]])
    clauses = clauses[clauses["position"] >= 0].sort_values("position", kind="stable")
    removed, pieces = _remove_aspect(data, index, clauses, units["treatment"].to_numpy(), study)
    left = clauses[~removed]

    # Segments are adjusted for too, or the effect within one would not be right.
    covariates = _fields(data.reviews, selection, study.fields).add_prefix("field:")
    # One count only: with both, their difference would be the treatment.
    by_clause = study.design == "review" and aspect.contrast == "polarity"
    covariates["length"] = np.log1p(
        np.bincount(left["position"], minlength=len(units)) if by_clause else pieces
    )
    # A clause on two aspects leaves X, but still shows what was said of the other one.
    covariates = covariates.assign(**_other_aspects(data, index, clauses if by_clause else left, len(units)))

    noun = DESIGNS[study.design].units
    polar = (f"{noun} are negative", f"{noun} are positive")
    draft = Draft(
        units,
        covariates,
        _fields(data.reviews, selection, study.segments),
        left.reset_index(drop=True),
        selection.steps,
        selection.population,
        polar if aspect.contrast == "polarity" else (f"{noun} do not mention it", f"{noun} mention it"),
        "Add keywords or more reviews."
        if study.design == "review"
        else "Add keywords, or use --design review.",
    )
    if by_clause:
        return draft
    words = data.corpus.texts["text"].str.count(" ").to_numpy()[left["row"]] + 1
    words_left = np.bincount(left["position"], words, minlength=len(units))
    if study.design == "review":
        return draft.keep(words_left > 0, "with other text left")
    return draft.keep(words_left >= MIN_WORDS, f"with at least {MIN_WORDS} words of other text")


def _remove_aspect(
    data: Labelled, index: int, clauses: pd.DataFrame, treatment: np.ndarray, study: Study
) -> tuple[np.ndarray, np.ndarray]:
    """Which clauses leave X, and how many pieces each unit had. Text leaves in whole pieces."""
    mention = data.aspects[index].contrast == "mention"
    level = "review" if study.design != "review" else "sentence" if mention else None
    _, first, piece = np.unique(
        clauses[level] if level else clauses.index, return_index=True, return_inverse=True
    )
    removed = np.bincount(piece, data.mentions[clauses.index, index], minlength=len(first)) > 0
    heads = clauses.iloc[first]
    unit = heads["position"].to_numpy()
    if mention:
        keys = (
            data.reviews["key"].to_numpy()[heads["review"]]
            ^ data.corpus.texts["key"].to_numpy()[heads["row"]]
        )
        removed = trim_controls(unit, removed, keys, treatment, study.seed)
    return removed[piece], np.bincount(unit, minlength=len(treatment))


def _other_aspects(data: Labelled, index: int, clauses: pd.DataFrame, units: int) -> dict[str, np.ndarray]:
    """For each other aspect, whether these clauses mention it and their mean tone, which is 0 if not."""
    columns = {}
    position, tone = clauses["position"].to_numpy(), data.tone[clauses["row"]]
    for other, aspect in enumerate(data.aspects):
        if other != index:
            found = data.mentions[clauses.index, other]
            count = np.bincount(position[found], minlength=units)
            columns[f"mentions:{aspect.name}"] = (count > 0).astype(float)
            columns[f"tone:{aspect.name}"] = np.bincount(position[found], tone[found], units) / np.maximum(
                count, 1
            )
    return columns


def _fields(reviews: pd.DataFrame, selection: Selection, names: tuple[str, ...]) -> pd.DataFrame:
    """Each unit's value of the named fields: the mean of a number, and the commonest of anything else."""
    owned = selection.owner >= 0
    index = pd.RangeIndex(len(selection.units))
    columns = {}
    for name in names:
        values = pd.DataFrame(
            {"unit": selection.owner[owned], "value": reviews[f"field:{name}"][owned].array}
        )
        if pd.api.types.is_numeric_dtype(values["value"]):
            columns[name] = values.groupby("unit")["value"].mean().reindex(index)
        else:
            counts = values.groupby(["unit", "value"]).size().sort_values(ascending=False, kind="stable")
            columns[name] = (
                counts.reset_index().drop_duplicates("unit").set_index("unit")["value"].reindex(index)
            )
    return pd.DataFrame(columns, index=index)
