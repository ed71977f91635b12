"""One aspect's trained model, all its folds, applied to new text."""

from collections.abc import Callable
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
from safetensors.numpy import load_file
from scipy.special import expit

from causal_tasks.cohorts.samples import bags_of
from causal_tasks.labels.mentions import Meaning, find_mentions
from causal_tasks.models.data import Bags, Scores
from causal_tasks.models.description import DESCRIPTION, MEANING, Description
from causal_tasks.models.interface import part_of
from causal_tasks.text.corpus import Corpus, build_corpus, build_documents


class Scorer:
    """Only a model that needs torch imports it, and not before it scores."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.about = Description.model_validate_json((folder / DESCRIPTION).read_bytes())

    def predict(self, texts: pd.Series) -> pd.DataFrame:
        """The folds' mean for each text. Outcomes are in the units that the model was trained on."""
        outputs = self.by_fold(self.bags(texts)) if len(texts) else np.empty((1, 0, 3))
        scores = Scores(*outputs.transpose(2, 0, 1))
        columns = {
            "propensity": expit(scores.logit),
            "outcome_if_treated": scores.outcome_if_treated,
            "outcome_if_untreated": scores.outcome_if_untreated,
        }
        return pd.DataFrame({name: values.mean(0) for name, values in columns.items()}, index=texts.index)

    def bags(self, texts: pd.Series) -> Bags:
        """What is left of each text without the aspect. For an entity, each line is a review."""
        texts = texts.fillna("").astype("str")
        corpus = build_corpus(texts) if self.about.design == "review" else build_documents(texts)
        clauses, keys = corpus.clauses, corpus.texts["key"].to_numpy()
        if self.about.design == "review":
            clauses = clauses.assign(position=clauses["review"])
        vectors = None
        if self.about.encoder:
            # The encoder needs at least one text, and the spare row is never looked up.
            vectors = self._encoder(corpus.texts["text"].tolist() or ["."])[: len(keys)]
        left = clauses[~self._removed(corpus, vectors)]
        return bags_of(left, len(texts), corpus.texts, np.zeros(len(keys)), vectors)

    def by_fold(self, bags: Bags) -> np.ndarray:
        """(folds, units, 3): the logit, and the outcome if untreated and if treated."""
        score = part_of(self.about.model, "score")
        assert score is not None
        return np.asarray(score(self.folder, self.about, bags))

    def _removed(self, corpus: Corpus, vectors: np.ndarray | None) -> np.ndarray:
        """Text leaves in the same pieces as in a cohort. Earlier text, in the history design, all stays."""
        about, clauses = self.about, corpus.clauses
        if about.design == "history" or clauses.empty:
            return np.zeros(len(clauses), dtype=bool)
        found = find_mentions(corpus.texts, None, about.aspects).found
        own = found[:, about.index]
        if vectors is not None:
            meaning = Meaning(**load_file(self.folder / MEANING))
            near = meaning.nearness(corpus.texts["key"].to_numpy(), vectors) > meaning.bars
            own = own | (near[:, about.index] & ~found.any(axis=1))
        own = own[clauses["row"]]
        if about.design == "review" and about.aspects[about.index].contrast == "polarity":
            return own
        piece = clauses["sentence" if about.design == "review" else "review"]
        return piece.isin(piece[own]).to_numpy()

    @cached_property
    def _encoder(self) -> Callable[[list[str]], np.ndarray]:
        from causal_tasks.text.encoder import Encoder
        from causal_tasks.text.pretrained import locate

        assert self.about.encoder
        return Encoder(locate(*self.about.encoder)[0])
