"""An aspect's effect again, on other labels or under other settings."""

import math

import numpy as np

from causal_tasks.cohorts.from_reviews import draft_cohort
from causal_tasks.cohorts.protocol import subsampled
from causal_tasks.fitting.cohorts import Texts, effect_of
from causal_tasks.labels.labelled import Labelled
from causal_tasks.results.effect import Comparison, Effect
from causal_tasks.study import Study
from causal_tasks.text.vectors import Vectors

MEANINGS = {
    "placebo": "A mention planted in random sentences",
    "any_remark": "Any other remark, praise against complaint",
    "same_ratings": "A meaningless tag on reviews with the same ratings",
    "length_rule": "With controls left whole, adjusting for the length of what remains",
    "history": "Given how the entity stood before (the history design)",
    "other_reviews": "On the later ratings of those who did not mention it",
}


def comparison(name: str, refit: Effect) -> Comparison:
    figures = (refit.estimate, refit.std_error, refit.ci_low, refit.ci_high)
    return Comparison(MEANINGS[name], *figures, naive=refit.naive, reason=refit.reason)


def for_refits(study: Study) -> Study:
    """Tuning a transformer for every refit would multiply the night's cost, so it has a stand-in."""
    return study.model_copy(update={"model": study.refit_model, "alpha": study.refit_alpha})


def refitted(
    data: Labelled,
    vectors: Vectors | None,
    index: int,
    study: Study,
    size: tuple[int, int] | None = None,
    others_only: bool = False,
) -> Effect:
    """`size` is the most clauses to fit, and the fewest units that the rarer arm must keep even so."""
    index %= len(data.aspects)
    draft, aspect = draft_cohort(data, index, study, others_only), data.aspects[index]
    if size and len(draft.members) > size[0]:
        rarer = np.bincount(draft.units["treatment"], minlength=2).min()
        share = max(size[0] / len(draft.members), size[1] / max(rarer, 1))
        draft = subsampled(draft, math.ceil(share * len(draft.units)), False, study.seed)
    counts = draft.counts(aspect.name, aspect.contrast)
    return effect_of(counts, draft, study, Texts(data.corpus.texts, data.tone, vectors))
