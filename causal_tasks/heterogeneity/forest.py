"""An honest causal forest (Wager and Athey, 2018) on out-of-fold residuals, cross-fitted by cluster."""

from collections import Counter
from dataclasses import dataclass
from importlib.util import find_spec
from typing import Any

import numpy as np
from scipy.special import ndtr
from threadpoolctl import threadpool_limits

from causal_tasks.effects.estimators import Predictions, aipw_scores, average
from causal_tasks.results.heterogeneity import Importance

TREES_PER_FOLD = 50
MAX_DEPTH = 8
MAX_TREE_UNITS = 8_000
MAX_SPLIT_CANDIDATES = 15
MAX_PAIRS = 10
# Importance ignores deeper splits, which are mostly noise and favour variables with many values.
LEVELS = 3


@dataclass(frozen=True)
class Grown:
    """Each unit's conditional effect, and the trees of every fold."""

    effects: np.ndarray
    trees: list[Any]


def installed() -> bool:
    return find_spec("econml") is not None


def residuals(fit: Predictions) -> tuple[np.ndarray, np.ndarray]:
    """The treatment and the outcome, each less what was expected of it."""
    expected = fit.propensity * fit.if_treated + (1 - fit.propensity) * fit.if_untreated
    return fit.treatment - fit.propensity, fit.outcome - expected


def grow(fit: Predictions, matrix: np.ndarray, fold: np.ndarray, keys: np.ndarray, seed: int) -> Grown:
    """EconML samples units, not clusters, so each fold is predicted by a forest grown on the others.

    `keys` identify the units, and sorting by them makes the forest independent of the order of rows.
    """
    from econml.grf import CausalForest

    treatment, outcome = residuals(fit)
    # EconML's tolerances are absolute.
    scale = outcome.std() or 1.0
    order, effects, trees = np.argsort(keys, kind="stable"), np.zeros(len(fold)), []
    for held in np.unique(fold):
        learn = order[fold[order] != held]
        drawn = min(len(learn) // 2, MAX_TREE_UNITS)
        forest = CausalForest(
            TREES_PER_FOLD,
            max_depth=MAX_DEPTH,
            max_samples=drawn,
            min_samples_leaf=max(10, drawn // 100),
            max_features=min(matrix.shape[1], MAX_SPLIT_CANDIDATES),
            inference=False,
            n_jobs=1,
            random_state=(seed + int(held)) % 2**32,
        )
        with threadpool_limits(1):
            forest.fit(matrix[learn], treatment[learn], outcome[learn] / scale)
            effects[fold == held] = scale * forest.predict(matrix[fold == held])[:, 0]
        trees += [tree.tree_ for tree in forest.estimators_]
    return Grown(effects, trees)


def prediction_p_value(fit: Predictions, effects: np.ndarray, fold: np.ndarray) -> float:
    """One-sided: do the held-out AIPW scores rise with the predicted effects?

    Both are centred within folds. Each fold helps to predict the others and is predicted by them, which
    can double the variance when the effect is constant. The standard error is widened by sqrt(2) for that.
    """
    sizes = np.maximum(np.bincount(fold), 1)
    predicted, scores = (
        each - (np.bincount(fold, each) / sizes)[fold] for each in (effects, aipw_scores(fit))
    )
    found = average(predicted * scores, fit.cluster)
    return float(ndtr(-found.estimate / (np.sqrt(2) * found.std_error))) if found.std_error else 1.0


def spread(effects: np.ndarray) -> dict[str, float]:
    quantiles = {f"p{point}": float(np.percentile(effects, point)) for point in (10, 25, 50, 75, 90)}
    return {"mean": float(effects.mean()), "sd": float(effects.std()), **quantiles}


def minimal_depths(trees: list[Any], variables: list[str]) -> tuple[list[Importance], list[Importance]]:
    """The importance of each variable and of the leading pairs, by minimal depth (Ishwaran and others, 2010).

    `variables` names each feature's column. A split that is deeper than LEVELS, or absent, counts as LEVELS.
    """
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
