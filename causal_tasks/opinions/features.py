"""A sample as named columns: its covariates and tone, their curves and products, and its words."""

from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import Self

import numpy as np
import pandas as pd
from scipy import sparse

from causal_tasks.models.covariates import MIN_LEVEL_UNITS, numbers
from causal_tasks.models.data import Sample

MAX_WORDS = 1_000
MAX_LEVELS = 300
MAX_EXPANDED = 20
MIN_WORD_UNITS = 10
BENDS = (0.25, 0.5, 0.75)


@dataclass(frozen=True)
class Features:
    """`traits` are the standardised numbers, and `curves` their squares, bends and products.

    `levels` and `words` are sparse indicators. `names` runs over all four, in that order.
    """

    traits: np.ndarray
    curves: np.ndarray
    levels: sparse.csc_array
    words: sparse.csc_array
    names: list[str]
    spellings: list[str]

    @classmethod
    def of(cls, sample: Sample) -> Self:
        table = sample.covariates.rename(columns=lambda name: str(name).removeprefix("field:"))
        if sample.bags:
            table = pd.concat([sample.bags.tones, table.reset_index(drop=True)], axis=1)
        traits, names = _traits(table)
        curves, curve_names = _curves(traits[:, :MAX_EXPANDED], names)
        levels, level_names = _levels(table)
        words, spellings = _words(sample)
        names += curve_names + level_names + [f'"{word}"' for word in spellings]
        return cls(traits, curves, levels, words, names, spellings)

    @cached_property
    def _dense(self) -> np.ndarray:
        return np.hstack([self.traits, self.curves])

    @cached_property
    def _sparse(self) -> sparse.csc_array:
        return sparse.csc_array(sparse.hstack([self.levels, self.words], format="csc", dtype=np.float64))

    @cached_property
    def _means(self) -> np.ndarray:
        return self._sparse.sum(0) / len(self.traits)

    @cached_property
    def covariance(self) -> np.ndarray:
        """(features, features). Indicators are centred here, so that they stay sparse."""
        dense, marks, count = self._dense, self._sparse, len(self.traits)
        across = marks.T @ dense / count
        among = (marks.T @ marks).toarray() / count - np.outer(self._means, self._means)
        return np.block([[dense.T @ dense / count, across.T], [across, among]])

    def covariance_with(self, values: np.ndarray) -> np.ndarray:
        centred = (values - values.mean()) / len(values)
        return np.concatenate([centred @ self._dense, self._sparse.T @ centred])

    def loadings(self, residual: np.ndarray) -> np.ndarray:
        """sqrt(mean(x^2 e^2)) for each centred feature x."""
        weight = residual**2 / len(residual)
        marked = (self._sparse.T @ weight) * (1 - 2 * self._means) + self._means**2 * weight.sum()
        return np.sqrt(np.concatenate([np.einsum("i,ij,ij->j", weight, self._dense, self._dense), marked]))

    def columns(self, chosen: np.ndarray) -> np.ndarray:
        """The features with these ascending numbers, standardised."""
        width = self._dense.shape[1]
        marks = self._sparse[:, chosen[chosen >= width] - width].toarray()
        return np.hstack([self._dense[:, chosen[chosen < width]], standardised(marks)])


def standardised(columns: np.ndarray) -> np.ndarray:
    return (columns - columns.mean(0)) / np.maximum(columns.std(0), 1e-12)


def _traits(table: pd.DataFrame) -> tuple[np.ndarray, list[str]]:
    blocks, names = [np.empty((len(table), 0))], []
    for name, column in table.items():
        blocks.append(block := numbers(column.to_frame()))
        names += [str(name), f"{name} is missing"][: block.shape[1]]
    return standardised(np.hstack(blocks)), names


def _curves(traits: np.ndarray, names: list[str]) -> tuple[np.ndarray, list[str]]:
    made = {}
    for name, values in zip(names, traits.T, strict=False):
        if len(np.unique(values)) > 2:
            made[f"{name}, squared"] = values**2
            for knot, share in dict(zip(np.quantile(values, BENDS), BENDS, strict=True)).items():
                if knot > values.min():
                    made[f"{name}, past its {share * 100:.0f}th percentile"] = np.maximum(values - knot, 0)
    for one, other in combinations(range(traits.shape[1]), 2):
        made[f"{names[one]} x {names[other]}"] = traits[:, one] * traits[:, other]
    varying = {name: values for name, values in made.items() if values.std() > 1e-6}
    return standardised(np.column_stack([traits[:, :0], *varying.values()])), list(varying)


def _levels(table: pd.DataFrame) -> tuple[sparse.csc_array, list[str]]:
    blocks, names = [sparse.csc_array((len(table), 0))], []
    for name, column in table.items():
        if not pd.api.types.is_numeric_dtype(column):
            codes, values = pd.factorize(column, use_na_sentinel=False)
            blocks.append(sparse.csc_array((np.ones(len(codes)), (np.arange(len(codes)), codes))))
            names += [f"{name} = {'missing' if pd.isna(value) else value}" for value in values]
    marks, kept = _commonest(sparse.hstack(blocks, format="csc"), MIN_LEVEL_UNITS, MAX_LEVELS)
    return marks, [names[each] for each in kept]


def _words(sample: Sample) -> tuple[sparse.csc_array, list[str]]:
    if (bags := sample.bags) is None:
        return sparse.csc_array((len(sample.units), 0)), []
    present = (bags.membership @ bags.terms[:, : len(bags.words)]) > 0
    marks, kept = _commonest(sparse.csc_array(present, dtype=np.float64), MIN_WORD_UNITS, MAX_WORDS)
    return marks, [str(word) for word in bags.words[kept]]


def _commonest(marks: sparse.csc_array, fewest: int, most: int) -> tuple[sparse.csc_array, np.ndarray]:
    """The indicators that at least `fewest` units have, and at least as many lack."""
    counts = np.diff(marks.indptr)
    order = np.argsort(-counts, kind="stable")
    kept = order[np.minimum(counts, marks.shape[0] - counts)[order] >= fewest][:most]
    return marks[:, kept], kept
