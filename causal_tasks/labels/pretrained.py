"""Pretrained models joined to the cache: sentence vectors, and the tone of each clause."""

from collections.abc import Callable, Sequence
from functools import cache, partial
from importlib.metadata import version

import numpy as np
import pandas as pd
import xxhash

from causal_tasks.home.cache import Cache, Model, model_stamp
from causal_tasks.home.cache_rows import CacheRows
from causal_tasks.labels import sentiment
from causal_tasks.labels.labelled import Labelled, label_corpus
from causal_tasks.labels.mentions import Meaning, find_mentions
from causal_tasks.results.stages import Encoded
from causal_tasks.store import Store
from causal_tasks.study import Aspect, Study
from causal_tasks.text.corpus import Corpus
from causal_tasks.text.vectors import Vectors

# The lexicon scores this many texts in a second or two.
_WORTH_CACHING = 50_000


def encode_texts(store: Store, encoder: str, texts: pd.DataFrame) -> Encoded:
    from causal_tasks.text.encoder import Encoder
    from causal_tasks.text.pretrained import hardware, locate

    folder, revision = locate(encoder)
    space = f"vectors-{revision}-{hardware().precision}"
    stamp = model_stamp(encoder)
    added = Cache(store, space).fill(texts, lambda: Encoder(folder), "Encoding")
    return Encoded(stamp, space, revision, added)


def view_of(store: Store, encoder: str, texts: pd.DataFrame, space: str) -> CacheRows:
    """The vectors of texts that were encoded into `space`. Those that are lost are encoded again."""
    return Cache(store, space).read(
        texts["key"].to_numpy(), lambda: Cache(store, encode_texts(store, encoder, texts).space)
    )


def tone_of(
    store: Store, model: str, texts: pd.DataFrame, vectors: Vectors | None, mentions: np.ndarray
) -> np.ndarray:
    """Each text's tone, most accurate for `mentions`, (texts, aspects). The lexicon needs no vectors."""

    def answers(space: str, load: Callable[[], Model], rows: np.ndarray | slice) -> np.ndarray:
        own, asked = Cache(store, f"tone-{space}"), texts.iloc[rows]

        def filled() -> Cache:
            own.fill(asked, load, "Judging tone")
            return own

        return filled().read(asked["key"].to_numpy(), filled)[:][:, 0].astype(np.float32)

    if model == sentiment.LEXICON:
        if len(texts) < _WORTH_CACHING:
            return sentiment.lexicon_tone(texts["text"].tolist())[:, 0]
        return answers(f"vader-{version('vaderSentiment')}", lambda: sentiment.lexicon_tone, slice(None))

    from causal_tasks.labels.distil import distil_tone
    from causal_tasks.text.pretrained import hardware, locate

    assert vectors is not None
    folder, revision = locate(model)
    prompt = xxhash.xxh32_hexdigest(sentiment.PROMPT.encode())
    space = f"{sentiment.VERSION}-{revision}-{prompt}-{hardware().precision}"
    judge = partial(answers, space, cache(lambda: sentiment.Judge(folder)))
    return distil_tone(texts["key"].to_numpy(), vectors, mentions, judge)


def vectors_for(store: Store, study: Study, texts: pd.DataFrame) -> Vectors | None:
    """The vectors of texts that are in no snapshot, if the study needs any."""
    if texts.empty or not study.vector_encoder:
        return None
    return view_of(store, study.vector_encoder, texts, encode_texts(store, study.vector_encoder, texts).space)


def read_texts(store: Store, study: Study, texts: pd.DataFrame) -> tuple[np.ndarray, Vectors | None]:
    """The tones and vectors of texts that are only adjusted for."""
    if texts.empty:
        return np.empty(0, dtype=np.float32), None
    vectors = vectors_for(store, study, texts)
    return tone_of(store, study.sentiment_model, texts, vectors, np.zeros((len(texts), 0), bool)), vectors


def label_with_models(
    store: Store,
    study: Study,
    reviews: pd.DataFrame,
    corpus: Corpus,
    aspects: Sequence[Aspect],
    vectors: Vectors | None,
) -> tuple[Labelled, Meaning | None]:
    """The labels, and what was learned of each aspect's meaning."""
    mentioned = find_mentions(corpus.texts, vectors, aspects)
    judged = [aspect.contrast == "polarity" and not aspect.column for aspect in aspects]
    tone = tone_of(store, study.sentiment_model, corpus.texts, vectors, mentioned.found[:, judged])
    return label_corpus(reviews, corpus, aspects, mentioned, tone), mentioned.meaning
