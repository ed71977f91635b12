"""Stage: find each aspect's mentions and their polarity."""

import numpy as np

from causal_tasks.cohorts.from_reviews import Labelled
from causal_tasks.errors import InputError, suggest
from causal_tasks.stages.cache import model_stamp
from causal_tasks.stages.encode import encode, load_corpus, load_vectors, split
from causal_tasks.stages.job import Artifact, Job, Output
from causal_tasks.stages.pretrained import tone_of
from causal_tasks.stages.snapshots import load_reviews, study_key
from causal_tasks.store import document
from causal_tasks.study import Aspect, load_pack
from causal_tasks.text.coverage import best_pack
from causal_tasks.text.labels import label_reviews
from causal_tasks.text.mentions import find_keywords, stem_texts
from causal_tasks.text.sentiment import LEXICON


def chosen_pack(job: Job) -> str | None:
    """The pack of a study that names no aspects. It is chosen once, so that it cannot change overnight."""
    if job.study.aspects:
        return None
    pin = study_key(job.study, "pins/pack.json")
    if not job.store.exists(pin):
        split(job)
        pack, _ = best_pack(load_reviews(job.store, job.study, job.snapshot)["text"].sort_values())
        job.store.create(pin, document({"pack": pack}))
    return str(job.store.read_json(pin)["pack"])


def aspects_of(job: Job) -> tuple[Aspect, ...]:
    pack = chosen_pack(job)
    return load_pack(pack) if pack else job.study.aspects


def aspect_index(job: Job, name: str) -> int:
    names = [aspect.name for aspect in aspects_of(job)]
    if name not in names:
        raise InputError(f"The study has no aspect '{name}'. {suggest(name, names)}")
    return names.index(name)


def label(job: Job) -> Artifact:
    encoded, aspects, model = encode(job), aspects_of(job), job.study.sentiment_model

    def compute() -> Output:
        corpus = load_corpus(job)
        found = find_keywords(stem_texts(corpus.texts["text"]), aspects)
        vectors = None if model == LEXICON else load_vectors(job, corpus.texts["key"].to_numpy())
        polar = [aspect.contrast == "polarity" for aspect in aspects]
        tone = tone_of(job.store, model, corpus.texts, vectors, wanted=found[:, polar].sum(1) > 0)
        rows = corpus.clauses["row"].to_numpy()
        labels = label_reviews(corpus.clauses, found[rows], tone[rows], aspects)
        mentions = np.bincount(labels["aspect"], minlength=len(aspects))
        return Output(
            {"aspects": [aspect.name for aspect in aspects], "mentions": mentions.tolist()},
            {"labels.parquet": labels, "clauses.safetensors": {"mentions": found[rows], "tone": tone}},
        )

    inputs = [encoded.key, [aspect.model_dump() for aspect in aspects], model_stamp(model)]
    return job.stored("label", inputs, compute)


def load_labelled(job: Job) -> Labelled:
    labelled = label(job)
    found = labelled.arrays("clauses.safetensors")
    return Labelled(
        reviews=split(job).table("reviews.parquet"),
        corpus=load_corpus(job),
        aspects=aspects_of(job),
        mentions=found["mentions"],
        tone=found["tone"],
        labels=labelled.table("labels.parquet"),
    )
