"""A structural topic model (Roberts, Stewart and Tingley) of clauses, fitted by topica."""

import numpy as np
import pandas as pd

from causal_tasks.text.stems import Stems

MAX_DOCUMENTS = 12_000
ITERATIONS = 25
STRAY_WEIGHT = 0.002
MAX_KEYWORDS = 12
# A common word is spread over many topics. It moves from its initial topic to another only if that one
# accounts for more than this share of its uses.
DECISIVE_SHARE = 0.75


def topic_keywords(
    stems: Stems, groups: list[np.ndarray], prevalence: np.ndarray, seed: int
) -> list[list[str]]:
    """Each topic's words, likeliest first. `prevalence` is (texts, covariates).

    Each group of word ids starts a topic. Clauses are so short that random and spectral starts leave
    topics mixed or duplicated.
    """
    import topica

    if len(groups) < 2:
        return [list(stems.spellings[group[:MAX_KEYWORDS]]) for group in groups]
    used = np.isin(stems.ids, np.concatenate(groups))
    owners = np.unique(stems.owner[used])
    used &= np.isin(stems.owner, np.random.default_rng(seed).permutation(owners)[:MAX_DOCUMENTS])
    documents = pd.Series(stems.spellings[stems.ids[used]]).groupby(stems.owner[used]).agg(list)
    corpus = topica.Corpus.from_documents(documents.tolist())
    words = np.array(corpus.vocabulary, dtype=object)
    uses = pd.Series(np.bincount(stems.ids), stems.spellings)[words].to_numpy()
    members = np.array([np.isin(words, stems.spellings[group]) for group in groups])
    start = uses * (members + STRAY_WEIGHT)
    model = topica.STM(len(groups), seed=seed).fit(
        corpus,
        prevalence[documents.index],
        beta_init=start / start.sum(axis=1, keepdims=True),
        iters=ITERATIONS,
        keep_eta_cov=False,
        num_threads=1,
    )
    joint = model.topic_word * model.doc_topic.mean(axis=0)[:, None]
    decisive = joint > DECISIVE_SHARE * joint.sum(axis=0)
    own = np.where(decisive.any(axis=0), decisive, members)
    orders = np.argsort(-joint, axis=1, kind="stable")
    return [list(words[order[mask[order]]][:MAX_KEYWORDS]) for order, mask in zip(orders, own, strict=True)]
