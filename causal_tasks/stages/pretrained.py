"""Pretrained models joined to the cache: sentence vectors, and the tone of each clause."""

from dataclasses import dataclass
from functools import cache

import numpy as np
import pandas as pd
import xxhash

from causal_tasks.cohorts.evidence import Vectors
from causal_tasks.stages.cache import Cache
from causal_tasks.store import Store
from causal_tasks.study import Study
from causal_tasks.text import sentiment


@dataclass(frozen=True)
class Encoded:
    """`space` is the cache that holds the vectors, and `encoded` counts those that were new."""

    space: str
    revision: str
    encoded: int


def encode_texts(store: Store, encoder: str, texts: pd.DataFrame) -> Encoded:
    from causal_tasks.text.encoder import Encoder
    from causal_tasks.text.pretrained import hardware, locate

    folder, revision = locate(encoder)
    space = f"vectors-{revision}-{hardware().precision}"
    return Encoded(space, revision, Cache(store, space).fill(texts, lambda: Encoder(folder), "Encoding"))


def tone_of(
    store: Store, model: str, texts: pd.DataFrame, vectors: np.ndarray | None, wanted: np.ndarray
) -> np.ndarray:
    """Each text's tone, most accurate where `wanted`. Only the lexicon does without vectors."""
    if model == sentiment.LEXICON:
        return sentiment.lexicon_tone(texts["text"].tolist())

    from causal_tasks.text.distil import distil_tone
    from causal_tasks.text.pretrained import hardware, locate

    assert vectors is not None
    folder, revision = locate(model)
    prompt = xxhash.xxh32_hexdigest(sentiment.PROMPT.encode())
    answers = Cache(store, f"tone-{revision}-{prompt}-{hardware().precision}")
    load = cache(lambda: sentiment.Judge(folder))

    def judge(rows: np.ndarray) -> np.ndarray:
        answers.fill(texts.iloc[rows], load, "Judging tone")
        return answers.read(texts["key"].to_numpy()[rows])[:, 0].astype(np.float32)

    return distil_tone(texts["key"].to_numpy(), vectors, wanted, judge)


def vectors_for(store: Store, study: Study, texts: pd.DataFrame) -> Vectors | None:
    """Encode texts that are in no snapshot, if the study needs vectors, and give a lookup by key."""
    if texts.empty or not study.needs_vectors:
        return None
    return Cache(store, encode_texts(store, study.encoder, texts).space).read


def read_texts(store: Store, study: Study, texts: pd.DataFrame) -> tuple[np.ndarray, Vectors | None]:
    """The tones and vectors of texts that are only adjusted for."""
    if texts.empty:
        return np.empty(0, dtype=np.float32), None
    lookup = vectors_for(store, study, texts)
    vectors = lookup(texts["key"].to_numpy()) if lookup else None
    return tone_of(store, study.sentiment_model, texts, vectors, np.zeros(len(texts), dtype=bool)), lookup
