"""One aspect's effect again, under choices that should not matter."""

import pandas as pd

from causal_tasks.audit import checks as audit
from causal_tasks.fitting.refits import refitted
from causal_tasks.labels.labelled import Labelled, label_corpus
from causal_tasks.labels.mentions import find_mentions
from causal_tasks.models.alpha import GRID
from causal_tasks.models.interface import has_network
from causal_tasks.results.effect import Check, Effect
from causal_tasks.study import Study
from causal_tasks.text.vectors import Vectors

SEEDS = 3
KEYWORD_PARTS = 3


def variation_checks(data: Labelled, vectors: Vectors | None, index: int, study: Study) -> list[Check]:
    aspect, base = data.aspects[index], refitted(data, vectors, index, study)
    if base.status != "ok":
        return []

    def varied(name: str, values: list[float]) -> list[Effect]:
        return [refitted(data, vectors, index, study.model_copy(update={name: value})) for value in values]

    checks = [
        audit.stability(
            "seed_stability",
            "Other seeds",
            base,
            varied("seed", [study.seed + step + 1 for step in range(SEEDS)]),
        )
    ]
    if has_network(study.model):
        others = [alpha for alpha in GRID if alpha != study.alpha]
        checks.append(
            audit.stability(
                "alpha_sensitivity",
                f"Alphas of {' and '.join(map(str, others))}",
                base,
                varied("alpha", others),
            )
        )
    if len(aspect.keywords) > 1:
        parts = range(min(KEYWORD_PARTS, len(aspect.keywords)))
        shorter = [
            refitted(_without_keywords(data, index, part, vectors), vectors, index, study) for part in parts
        ]
        checks.append(audit.keyword_sensitivity(base, shorter))
    return checks


def _without_keywords(data: Labelled, index: int, part: int, vectors: Vectors | None) -> Labelled:
    """The data relabelled without every third keyword of one aspect, counting from `part`."""
    aspects = list(data.aspects)
    kept = pd.Series(aspects[index].keywords).loc[lambda words: words.index % KEYWORD_PARTS != part]
    aspects[index] = aspects[index].model_copy(update={"keywords": tuple(kept)})
    mentioned = find_mentions(data.corpus.texts, vectors, aspects)
    return label_corpus(data.reviews, data.corpus, aspects, mentioned, data.tone)
