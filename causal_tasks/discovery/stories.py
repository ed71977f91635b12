"""Triples clustered into narratives, and counted."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from causal_tasks.discovery.words import MAX_NOUNS, MIN_USES, associations, cluster_rows
from causal_tasks.labels.triples import PRONOUNS, SOMEONE, Triple
from causal_tasks.results.discovery import Story
from causal_tasks.text.names import Names

MIN_REVIEWS = 3
MAX_STORIES = 20
MAX_DISTANCE = 0.4
_ROLES = ["agent", "patient"]
_UNNAMED = ["", SOMEONE, *PRONOUNS.values()]
_STATES = ["be", "have"]


def unnamed(triples: Sequence[Triple], names: Names) -> list[Triple]:
    """The triples without people's names, which the parser can mistake for common nouns or verbs."""
    return [
        each._replace(**{role: SOMEONE for role in _ROLES if names.is_name(getattr(each, role))})  # type: ignore[arg-type]
        for each in triples
        if not any(map(names.is_name, each.verb.split()))
    ]


def count_stories(triples: Sequence[Sequence[Triple]], review: np.ndarray, rating: np.ndarray) -> list[Story]:
    """`triples` and `review` are by clause, and `rating` by review. A review counts once for a story."""
    rows = [(*triple, own) for own, found in zip(review, triples, strict=True) for triple in found]
    actions = pd.DataFrame(rows, columns=[*Triple._fields, "review"])
    # Keep the actions that have an object, and whose subject or object is more than a pronoun.
    has_noun = ~actions[_ROLES].isin(_UNNAMED).all(axis=1)
    actions = actions[(actions["patient"] != "") & has_noun & ~actions["verb"].isin(_STATES)]
    if actions.empty:
        return []
    head = _heads(actions)
    groups = actions.groupby([actions["agent"].map(head), "verb", actions["patient"].map(head), "negated"])
    counts = groups["review"].nunique()
    stories = []
    for key, count in counts[counts >= MIN_REVIEWS].nlargest(MAX_STORIES).items():
        own, (_, verb, _, negated) = groups.get_group(key), key
        agent, patient = ([word for word in own[role].value_counts().index if word] for role in _ROLES)
        action = f"not {verb}" if negated else verb
        sentence = ", ".join([agent[0] if agent else "(anyone)", action, patient[0]])
        mean = float(rating[own["review"].unique()].mean())
        stories.append(Story(sentence, agent, verb, patient, bool(negated), int(count), mean))
    return stories


def _heads(actions: pd.DataFrame) -> dict[str, str]:
    """Maps each noun to the commonest in its cluster. Nouns cluster if they occur with the same verbs."""
    uses = actions.melt("verb", _ROLES, "role", "word")
    counts = uses["word"].value_counts()
    head = {word: word for word in counts.index}
    words = counts[(counts >= MIN_USES) & ~counts.index.isin(_UNNAMED)].index[:MAX_NOUNS]
    if len(words) > 1:
        sizes = uses.groupby(["word", "role", "verb"]).size()
        table = sizes.loc[words].unstack(["role", "verb"], fill_value=0)
        labels = cluster_rows(associations(table.loc[words].to_numpy()), MAX_DISTANCE)
        head |= pd.Series(words, words).groupby(labels).transform("first").to_dict()
    return head
