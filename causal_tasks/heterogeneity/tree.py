"""One shallow tree. Some clusters choose its splits and the others estimate its leaves."""

from collections.abc import Iterator

import numpy as np

from causal_tasks.effects.estimators import Predictions, aipw_scores, average
from causal_tasks.effects.segments import too_thin
from causal_tasks.heterogeneity.features import Feature
from causal_tasks.heterogeneity.forest import residuals
from causal_tasks.results.heterogeneity import Leaf

DEPTH = 2
CHOOSING_FOLDS = 2
MIN_LEAF_UNITS = 40


def readable_tree(
    fit: Predictions, features: list[Feature], matrix: np.ndarray, fold: np.ndarray
) -> list[Leaf]:
    """Splits minimise the R-loss (Nie and Wager, 2021). Empty if there are too few units to split."""
    from sklearn.tree import DecisionTreeRegressor

    choose = fold < CHOOSING_FOLDS
    if choose.sum() < 2 * MIN_LEAF_UNITS:
        return []
    treatment, outcome = (each[choose] for each in residuals(fit))
    smallest = max(MIN_LEAF_UNITS, int(choose.sum()) // 20)
    model = DecisionTreeRegressor(max_depth=DEPTH, min_samples_leaf=smallest, random_state=0)
    tree = model.fit(matrix[choose], outcome / treatment, sample_weight=treatment**2).tree_
    scores = aipw_scores(fit)

    def leaves(node: int, own: np.ndarray, rules: dict[tuple[int, bool], str]) -> Iterator[Leaf]:
        if tree.children_left[node] >= 0:
            # A second cut on the same side of a feature replaces the first.
            split = tree.feature[node]
            low = matrix[:, split] <= tree.threshold[node]
            below, above = features[split].rules(tree.threshold[node])
            yield from leaves(tree.children_left[node], own & low, rules | {(split, False): below})
            yield from leaves(tree.children_right[node], own & ~low, rules | {(split, True): above})
        elif reason := too_thin(fit, own):
            yield Leaf(list(rules.values()), int(own.sum()), reason=reason)
        else:
            found = average(scores[own], fit.cluster[own])
            yield Leaf(list(rules.values()), int(own.sum()), found.estimate, found.ci_low, found.ci_high)

    return list(leaves(0, ~choose, {})) if tree.node_count > 1 else []
