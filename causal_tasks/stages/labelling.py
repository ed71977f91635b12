"""Labelling a corpus with the study's models: the path that the label stage and the audit share."""

from collections.abc import Sequence

import pandas as pd

from causal_tasks.stages.pretrained import tone_of
from causal_tasks.store import Store
from causal_tasks.study import Aspect, Study
from causal_tasks.text.corpus import Corpus
from causal_tasks.text.labelled import Labelled, label_corpus
from causal_tasks.text.topics import Meaning, find_topics
from causal_tasks.text.vectors import Vectors


def label_with_models(
    store: Store,
    study: Study,
    reviews: pd.DataFrame,
    corpus: Corpus,
    aspects: Sequence[Aspect],
    vectors: Vectors | None,
) -> tuple[Labelled, Meaning | None]:
    """The labels, and what was learned of each aspect's meaning."""
    topics = find_topics(corpus.texts, vectors, aspects)
    judged = [aspect.contrast == "polarity" and not aspect.column for aspect in aspects]
    tone = tone_of(store, study.sentiment_model, corpus.texts, vectors, topics.found[:, judged])
    return label_corpus(reviews, corpus, aspects, topics, tone), topics.meaning
