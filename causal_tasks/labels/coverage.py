"""Which pack suits a set of reviews, and which keywords to give an aspect that has none."""

import numpy as np
import pandas as pd

from causal_tasks.labels.keywords import find_keywords
from causal_tasks.study import Aspect, load_pack, pack_names
from causal_tasks.text.stems import Stems, stem_texts

SAMPLE_CHARACTERS = 600_000


def best_pack(texts: pd.Series) -> tuple[str, float]:
    """The pack that covers the reviews best, and the share of them that mention one of its aspects.

    A pack scores by the share of its keywords that are in use. Counting matched reviews instead would
    favour whichever pack has the most everyday words.
    """
    stems = stem_texts(texts.iloc[:: max(1, int(texts.str.len().sum()) // SAMPLE_CHARACTERS)])
    packs = {name: load_pack(name) for name in pack_names()}
    best = max(packs, key=lambda name: _keywords_in_use(stems, packs[name]))
    return best, float(find_keywords(stems, packs[best]).any(1).mean())


def _keywords_in_use(stems: Stems, pack: tuple[Aspect, ...]) -> float:
    alone = [Aspect(name=word, keywords=(word,)) for aspect in pack for word in aspect.keywords]
    return float(np.mean(find_keywords(stems, alone).sum(0) >= np.clip(stems.texts // 1000, 1, 3)))


def with_keywords(aspect: Aspect) -> Aspect:
    """An aspect with only a label column gets its name as a keyword, and those of any pack aspect so named.

    The keywords find the aspect's own clauses, which must be removed from the text that is adjusted for.
    """
    if aspect.keywords or aspect.narrative:
        return aspect
    packed = (each for name in pack_names() for each in load_pack(name))
    namesakes = (each for each in packed if each.name == aspect.name.lower())
    keywords = dict.fromkeys([aspect.name, *(word for each in namesakes for word in each.keywords)])
    return aspect.model_copy(update={"keywords": tuple(keywords)})
