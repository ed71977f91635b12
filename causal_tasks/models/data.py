"""What every model reads, and the one table that every model writes."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import expit

FOLDS = 5
PASSAGE_CLAUSES = 7
HEADS = ("g", "Q0", "Q1")


@dataclass(frozen=True)
class Bags:
    """Each unit's text, as a bag of rows in a table of distinct clauses.

    Unit i holds `rows[offsets[i]:offsets[i + 1]]`, which may be empty. Per clause, `terms` marks its
    words and word pairs, `tone` is its sentiment from -1 to 1, and `vectors` its sentence vector.
    `words` spells the first terms, which are the single words. `review` and `sentence` go with `rows`,
    and number where each clause came from.
    """

    offsets: np.ndarray
    rows: np.ndarray
    texts: pd.Series
    terms: sparse.csr_array
    words: np.ndarray
    tone: np.ndarray
    vectors: np.ndarray | None = None
    review: np.ndarray | None = None
    sentence: np.ndarray | None = None

    @cached_property
    def sizes(self) -> np.ndarray:
        return np.diff(self.offsets)

    def reduce(self, way: np.ufunc, values: np.ndarray) -> np.ndarray:
        """`way` over each bag's `values`, which go with `rows`. An empty bag gives zero."""
        filled = self.sizes > 0
        reduced = np.zeros((len(filled), *values.shape[1:]))
        reduced[filled] = way.reduceat(values, self.offsets[:-1][filled])
        return reduced

    @cached_property
    def tones(self) -> pd.DataFrame:
        """The mean, lowest and highest sentiment in each bag, and how its passages divide.

        A rating stops at the end of its scale however much more is said, so the mean over passages of a
        tone that saturates says more about the ratings behind a bag than the mean over clauses does.
        """
        tone = self.tone[self.rows]
        total, lowest, highest = (self.reduce(way, tone) for way in (np.add, np.minimum, np.maximum))
        columns = {
            "mean tone": total / np.maximum(self.sizes, 1),
            "lowest tone": lowest,
            "highest tone": highest,
        }
        passage = self._passages()
        length = np.bincount(passage)[passage]
        own, count = (
            np.bincount(passage, tone)[passage] / length,
            np.maximum(self.reduce(np.add, 1 / length), 1),
        )
        for name, bar in (("negative passages", -0.3), ("less than glowing passages", 0.3)):
            columns[name] = self.reduce(np.add, expit(6 * (bar - own)) / length) / count
        return pd.DataFrame(columns)

    def _passages(self) -> np.ndarray:
        """A number for each of `rows`. A passage is a review, or a few clauses of a long one."""
        place = np.arange(len(self.rows))
        starts = np.zeros(len(place), dtype=bool)
        starts[self.offsets[:-1][self.sizes > 0]] = True
        if self.review is not None:
            starts[1:] |= np.diff(self.review) != 0
        return np.cumsum((place - np.maximum.accumulate(place * starts)) % PASSAGE_CLAUSES == 0) - 1

    @cached_property
    def membership(self) -> sparse.csr_array:
        """(units, clauses) counts."""
        ones = np.ones(len(self.rows), dtype=np.float32)
        return sparse.csr_array((ones, self.rows, self.offsets), shape=(len(self.sizes), len(self.tone)))

    @cached_property
    def counts(self) -> sparse.csr_array:
        """(units, terms): how many of each unit's clauses hold the term."""
        return self.membership @ self.terms

    @cached_property
    def mean_vectors(self) -> np.ndarray:
        """(units, width). An empty bag has the average of the others."""
        assert self.vectors is not None
        import torch

        rows, offsets = (torch.tensor(each, dtype=torch.int64) for each in (self.rows, self.offsets[:-1]))
        means = np.empty((len(self.sizes), self.vectors.shape[1]), dtype=np.float32)
        pooled = torch.nn.functional.embedding_bag(rows, torch.from_numpy(self.vectors), offsets, mode="mean")
        torch.from_numpy(means).copy_(pooled)
        if (filled := self.sizes > 0).any():
            means[~filled] = np.ones(len(means), np.float32) @ means / filled.sum()
        return means


@dataclass(frozen=True)
class Sample:
    """`units` has cluster, fold, treatment (0 or 1) and outcome. `covariates` is aligned with it."""

    units: pd.DataFrame
    covariates: pd.DataFrame
    bags: Bags | None = None

    @cached_property
    def treatment(self) -> np.ndarray:
        return self.units["treatment"].to_numpy(np.float64)

    @cached_property
    def outcome(self) -> np.ndarray:
        return self.units["outcome"].to_numpy(np.float64)

    @cached_property
    def fold(self) -> np.ndarray:
        return self.units["fold"].to_numpy(np.int64)

    def splits(self) -> list[tuple[np.ndarray, np.ndarray]]:
        """For each fold, masks of the units to learn from and the units to predict."""
        return [(self.fold != fold, self.fold == fold) for fold in range(FOLDS) if (self.fold == fold).any()]


@dataclass(frozen=True)
class Scores:
    """Out-of-fold predictions, one value for each unit. `logit` is the log-odds of treatment.

    The fields are in the order of HEADS, as is every array of a model's outputs.
    """

    logit: np.ndarray
    outcome_if_untreated: np.ndarray
    outcome_if_treated: np.ndarray

    def mirrored(self, swap: bool) -> "Scores":
        """With `swap`, the same predictions with the arms' names exchanged."""
        return Scores(-self.logit, self.outcome_if_treated, self.outcome_if_untreated) if swap else self


@dataclass(frozen=True)
class FirstStage:
    """A model's predictions, the weights that explanations need, and its held-out losses by round."""

    scores: Scores
    weights: dict[str, np.ndarray] = field(default_factory=dict)
    curves: dict[str, list[float]] = field(default_factory=dict)


@dataclass(frozen=True)
class Fold:
    """`outputs` is (the fold's units, 3): the logit, and the outcome if untreated and if treated.

    `curves` has the losses by epoch on the units that chose the epoch. `checkpoint` gives `outputs`.
    """

    outputs: np.ndarray
    curves: dict[str, list[float]]
    checkpoint: dict[str, np.ndarray]


def prediction_table(sample: Sample, fits: dict[str, Scores]) -> pd.DataFrame:
    """One row for each unit and named fit."""
    base = sample.units[["cluster", "fold", "treatment", "outcome"]].reset_index(drop=True)
    tables = [
        base.assign(
            fit=name,
            propensity=expit(scores.logit.astype(np.float64)),
            outcome_if_treated=scores.outcome_if_treated.astype(np.float64),
            outcome_if_untreated=scores.outcome_if_untreated.astype(np.float64),
        )
        for name, scores in fits.items()
    ]
    return pd.concat(tables).reset_index(names="unit")
