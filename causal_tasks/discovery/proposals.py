"""New aspects to propose, found in the clauses that mention none of the study's own."""

from collections.abc import Sequence

import numpy as np

from causal_tasks.discovery.sample import Excerpt
from causal_tasks.discovery.topic_model import topic_keywords
from causal_tasks.discovery.words import common_nouns, word_groups
from causal_tasks.labels.keywords import find_keywords
from causal_tasks.labels.sentiment import lexicon_tone
from causal_tasks.results.discovery import Proposal
from causal_tasks.study import Aspect
from causal_tasks.text.names import Names
from causal_tasks.text.stems import stem_texts

MAX_TOPICS = 30
MAX_PROPOSALS = 12
MIN_MENTIONS = 10


def propose(sample: Excerpt, aspects: Sequence[Aspect], names: Names, seed: int) -> list[Proposal]:
    """The proposals that explain most of the rating come first."""
    everything = stem_texts(sample.texts)
    free = find_keywords(everything, aspects).sum(axis=1) == 0
    if not free.any():
        return []
    stems, rating = stem_texts(sample.texts[free]), sample.reviews["rating"].to_numpy(float)
    nouns = common_nouns(stems, sample.texts[free])
    nouns = nouns[[not names.is_name(word) for word in stems.spellings[nouns]]]
    groups = word_groups(stems, nouns)[:MAX_TOPICS]
    prevalence = (rating - rating.mean())[sample.review[free], None]
    topics = [
        Aspect(name=words[0][:100], keywords=tuple(words))
        for words in topic_keywords(stems, groups, prevalence, seed)
        if len(words) > 1
    ]
    if not topics:
        return []
    found = find_keywords(everything, topics)
    # Clauses on a listed aspect are left out, or a topic would be credited with that aspect's effect.
    own = found & free[:, None]
    tone = np.zeros(len(found))
    tone[own.any(axis=1)] = lexicon_tone(sample.texts[own.any(axis=1)].tolist())[:, 0]

    coverage, signals = sample.any_clause(found).mean(axis=0), {}
    for place in np.flatnonzero(sample.any_clause(own).sum(axis=0) >= MIN_MENTIONS):
        review = sample.review[own[:, place]]
        remarks = np.bincount(review, minlength=len(rating))
        net = np.bincount(review, tone[own[:, place]], len(rating)) / np.maximum(remarks, 1)
        signals[place] = (remarks > 0, net)

    # Forward selection, so that a second topic on the same thing does not crowd out a new one.
    proposals: list[Proposal] = []
    above: list[np.ndarray] = []
    while signals and len(proposals) < MAX_PROPOSALS:
        before = _explained(rating, *above)
        gains = {place: _explained(rating, *above, *pair) - before for place, pair in signals.items()}
        best = max(gains, key=gains.__getitem__)
        mentioned, net = signals.pop(best)
        by_mention = _explained(rating, *above, mentioned) - before
        above += [mentioned, net]
        proposals.append(
            Proposal(
                name=unused_name(topics[best].name, {aspect.name for aspect in aspects}),
                contrast="mention" if by_mention > gains[best] / 2 else "polarity",
                keywords=list(topics[best].keywords),
                coverage=float(coverage[best]),
                association=max(gains[best], 0.0),
            )
        )
    return proposals


def unused_name(name: str, taken: set[str]) -> str:
    while name in taken:
        name += " (new)"
    return name


def _explained(rating: np.ndarray, *columns: np.ndarray) -> float:
    """R squared of a linear fit, which is 0 if all ratings are the same."""
    design = np.column_stack([np.ones(len(rating)), *columns])
    fitted = design @ np.linalg.lstsq(design, rating)[0]
    return float(fitted.var() / rating.var()) if np.ptp(rating) else 0.0
