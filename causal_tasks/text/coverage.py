"""Which pack of aspects suits a set of reviews."""

import numpy as np
import pandas as pd

from causal_tasks.study import Aspect, load_pack, pack_names
from causal_tasks.text.mentions import Stems, find_keywords, stem_texts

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
