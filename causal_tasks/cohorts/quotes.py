"""Choosing the quotes that go with an aspect."""

import re

import numpy as np
import pandas as pd

from causal_tasks.cohorts.folds import uniform
from causal_tasks.labels.labelled import Labelled
from causal_tasks.results.effect import Explanation
from causal_tasks.results.examples import Examples, Highlight, Quote

CANDIDATES = 400
QUOTES = 3
TO_VERIFY = 10
READABLE_LENGTH = (30, 160)
MAX_LENGTH = 300
HIGHLIGHTED_WORDS = 6
SEARCHED_CLAUSES = 20_000


def examples_of(data: Labelled, index: int, rows: np.ndarray, explanation: Explanation | None) -> Examples:
    """`rows` are the texts in the cohort's X. Quotes are chosen by key, so each night picks the same ones."""
    said = _said(data, index)
    clear = said[said["text"].str.len().between(*READABLE_LENGTH)].drop_duplicates("text")
    mention = clear["label"] == "mentioned"
    praise = clear[(clear["label"] == "positive") | mention].query("tone > 0.6")
    complaint = clear[(clear["label"] == "negative") | mention].query("tone < -0.6")
    remainder = data.corpus.texts["text"].iloc[pd.unique(rows)[:: max(1, len(rows) // SEARCHED_CLAUSES)]]
    highlights = (
        [each for mark in "+-" for each in _highlights(remainder, explanation, mark)] if explanation else []
    )
    return Examples(
        _quotes(praise, QUOTES), _quotes(complaint, QUOTES), _quotes(said[::-1], TO_VERIFY), highlights
    )


def _said(data: Labelled, index: int) -> pd.DataFrame:
    """A random sample of the labelled reviews, each with its clauses on the aspect."""
    labels = data.labels_of(index).query("label != 'unknown'")
    order = np.argsort(uniform(data.reviews["key"].to_numpy()[labels["review"]], 8), kind="stable")
    labels = labels.iloc[order[:CANDIDATES]]
    clauses = data.corpus.clauses[data.mentions[:, index]]
    clauses = clauses[clauses["review"].isin(labels["review"])]
    clauses = clauses.assign(
        text=data.corpus.texts["text"].array[clauses["row"]], tone=data.tone[clauses["row"]]
    )
    by_review = clauses.groupby("review").agg(text=("text", " … ".join), tone=("tone", "mean"))
    said = labels.join(by_review, on="review").dropna(subset="text").astype({"text": "str"})
    return said.assign(rating=data.reviews["rating"].to_numpy()[said["review"]])


def _quotes(said: pd.DataFrame, count: int) -> list[Quote]:
    return [
        Quote(text if len(text) <= MAX_LENGTH else f"{text[: MAX_LENGTH - 1]}…", label, float(rating))
        for text, label, rating in said[["text", "label", "rating"]].head(count).itertuples(index=False)
    ]


def _highlights(texts: pd.Series, explanation: Explanation, mark: str) -> list[Highlight]:
    """Clauses rich in the words that move both the chance of treatment and an expected outcome."""
    outcome = {term.word for name, terms in explanation.terms.items() if name[0] == "Q" for term in terms}
    words = [term.word for term in explanation.terms.get(f"g{mark}", []) if term.word in outcome]
    if not words:
        return []
    pattern = re.compile(rf"\b({'|'.join(map(re.escape, words[:HIGHLIGHTED_WORDS]))})\b", re.IGNORECASE)
    chosen, shown = [], set[str]()
    for text in texts[texts.str.len().between(*READABLE_LENGTH)].tolist():
        parts = pattern.split(text)
        if new := {word.lower() for word in parts[1::2]} - shown:
            shown |= new
            chosen.append(
                Highlight(mark, [(part, place % 2 == 1) for place, part in enumerate(parts) if part])
            )
        if len(chosen) == QUOTES:
            break
    return chosen
