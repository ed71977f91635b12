"""Tests of whether one aspect's effect varies, and of which variable it varies with."""

import pandas as pd

from causal_tasks.effects.estimators import Predictions
from causal_tasks.effects.segments import segment_effects
from causal_tasks.errors import NotEstimable
from causal_tasks.heterogeneity import forest
from causal_tasks.heterogeneity.features import features_of, matrix_of
from causal_tasks.heterogeneity.tree import readable_tree
from causal_tasks.results.effect import Segment
from causal_tasks.results.heterogeneity import ColumnTest, Forest, Heterogeneity

LEVEL = 0.05
MIN_FOREST_UNITS = 200


def heterogeneity(
    fit: Predictions, units: pd.DataFrame, variables: pd.DataFrame, segments: pd.DataFrame, seed: int
) -> Heterogeneity:
    """`units` has fold and key. `variables` are the forest's columns, which include the `segments`."""
    parts = segment_effects(fit, segments)
    columns = [_column_test(name, [part for part in parts if part.column == name]) for name in segments]
    try:
        grown, reason = _forest(fit, units, variables, seed), None
    except NotEstimable as error:
        grown, reason = None, str(error)
    # Each piece of evidence is a p-value and the column that it points to.
    by_column = [(each.p_adjusted, each.column) for each in columns if each.p_adjusted is not None]
    evidence = [min(by_column)] if by_column else []
    evidence += [(grown.p_value, grown.importance[0].variables[0])] if grown else []
    if not evidence:
        return Heterogeneity("Whether the effect varies could not be tested.", columns=columns, reason=reason)
    smallest, column = min(evidence)
    p_value = min(1.0, smallest * len(evidence))
    sentence = (
        f"The effect varies, most clearly with {column}."
        if p_value < LEVEL
        else "These data do not show that the effect varies. Differences between groups may be noise."
    )
    return Heterogeneity(sentence, p_value < LEVEL, p_value, columns, grown, reason)


def _column_test(column: str, parts: list[Segment]) -> ColumnTest:
    if tested := [part.p_adjusted for part in parts if part.p_adjusted is not None]:
        return ColumnTest(column, min(tested))
    if len(parts) == 1:
        return ColumnTest(column, reason="it has one value, so there is nothing to compare")
    return ColumnTest(column, reason="too few of its values have enough units in both arms. Merge some")


def _forest(fit: Predictions, units: pd.DataFrame, variables: pd.DataFrame, seed: int) -> Forest:
    if variables.columns.empty:
        raise NotEstimable("There are no segments or covariates to compare. Name some.")
    fold = units["fold"].to_numpy(int)
    if len(fold) < MIN_FOREST_UNITS:
        raise NotEstimable(f"A forest needs {MIN_FOREST_UNITS} units, and there are {len(fold)}. Add data.")
    if not (features := features_of(variables)):
        raise NotEstimable("No segment or covariate divides the units into sizeable groups. Name others.")
    if not forest.installed():
        raise NotEstimable("The causal forest needs EconML. Install it with: pip install 'whystars[forest]'")
    matrix = matrix_of(features)
    try:
        grown = forest.grow(fit, matrix, fold, units["key"].to_numpy(), seed)
    except (ImportError, ValueError) as error:
        raise NotEstimable(f"EconML could not grow the forest: {error}") from error
    return Forest(
        forest.spread(grown.effects),
        forest.prediction_p_value(fit, grown.effects, fold),
        *forest.minimal_depths(grown.trees, [feature.variable for feature in features]),
        readable_tree(fit, features, matrix, fold),
    )
