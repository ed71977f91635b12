"""Importance by minimal depth (Ishwaran and others, 2010), for variables and for pairs."""

from collections import Counter
from typing import Any

from causal_tasks.results.heterogeneity import Importance

MAX_PAIRS = 10
# Deeper splits are mostly noise, and go to whichever variable has the most values to cut between.
LEVELS = 3


def minimal_depths(trees: list[Any], variables: list[str]) -> tuple[list[Importance], list[Importance]]:
    """`variables` names each feature's column. A split made deeper, or never, counts as LEVELS."""
    saved = Counter[tuple[str, ...]]({(name,): 0 for name in variables})
    for tree in trees:
        saved.update({names: LEVELS - depth for names, depth in _first_depths(tree, variables).items()})
    ranked = [Importance(list(names), LEVELS - total / len(trees)) for names, total in saved.most_common()]
    pairs = [each for each in ranked if len(each.variables) == 2]
    return [each for each in ranked if len(each.variables) == 1], pairs[:MAX_PAIRS]


def _first_depths(tree: Any, variables: list[str]) -> dict[tuple[str, ...], int]:
    left, right, feature = tree.children_left, tree.children_right, tree.feature
    first: dict[tuple[str, ...], int] = {}
    # Breadth first, so that the first sighting is the shallowest.
    queue: list[tuple[int, tuple[str, ...]]] = [(0, ())]
    for node, above in queue:
        if left[node] >= 0 and len(above) < LEVELS:
            name = variables[feature[node]]
            for other in (name, *above):
                first.setdefault(tuple(sorted({name, other})), len(above))
            queue += [(child, (*above, name)) for child in (left[node], right[node])]
    return first
