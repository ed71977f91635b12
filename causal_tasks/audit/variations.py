"""One aspect's effect again, under choices that should not matter."""

import pandas as pd

from causal_tasks.audit.checks import keyword_sensitivity, stability
from causal_tasks.checks.grading import could_not_run
from causal_tasks.effects.summary import LEAKED_WORDS
from causal_tasks.fitting.refits import refitted
from causal_tasks.labels.labelled import Labelled, label_corpus
from causal_tasks.labels.mentions import find_mentions
from causal_tasks.models.alpha import GRID
from causal_tasks.models.interface import has_network
from causal_tasks.results.effect import Check
from causal_tasks.study import Study
from causal_tasks.text.vectors import Vectors

SEEDS = 3
KEYWORD_PARTS = 3


def variation_checks(data: Labelled, vectors: Vectors | None, index: int, study: Study) -> list[Check]:
    keywords, base = len(data.aspects[index].keywords), refitted(data, vectors, index, study)
    # An audit outlives an erasure, so it keeps none of the reviewers' words.
    unestimated = f"The audit had no estimate to vary: {str(base.reason).partition(LEAKED_WORDS)[0]}"

    def varied(name: str, subject: str, setting: str, values: list[float]) -> Check:
        if base.reason:
            return could_not_run(name, unestimated)
        studies = (study.model_copy(update={setting: value}) for value in values)
        return stability(name, subject, base, [refitted(data, vectors, index, each) for each in studies])

    checks = [
        varied("seed_stability", "Other seeds", "seed", [study.seed + step + 1 for step in range(SEEDS)])
    ]
    if has_network(study.model):
        others = [alpha for alpha in GRID if alpha != study.alpha]
        checks.append(
            varied("alpha_sensitivity", f"Alphas of {' and '.join(map(str, others))}", "alpha", others)
        )
    if keywords > 1 and base.reason:
        checks.append(could_not_run("keyword_sensitivity", unestimated))
    elif keywords > 1:
        shorter = (
            _without_keywords(data, index, part, vectors) for part in range(min(KEYWORD_PARTS, keywords))
        )
        checks.append(keyword_sensitivity(base, [refitted(each, vectors, index, study) for each in shorter]))
    return checks


def _without_keywords(data: Labelled, index: int, part: int, vectors: Vectors | None) -> Labelled:
    """The data relabelled without every third keyword of one aspect, counting from `part`."""
    aspects = list(data.aspects)
    kept = pd.Series(aspects[index].keywords).loc[lambda words: words.index % KEYWORD_PARTS != part]
    aspects[index] = aspects[index].model_copy(update={"keywords": tuple(kept)})
    mentioned = find_mentions(data.corpus.texts, vectors, aspects)
    return label_corpus(data.reviews, data.corpus, aspects, mentioned, data.tone)
