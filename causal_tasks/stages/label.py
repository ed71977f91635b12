"""Stage: find each aspect's mentions and their polarity."""

import json
from dataclasses import asdict
from typing import Any

import numpy as np
import xxhash

from causal_tasks.errors import InputError, suggest
from causal_tasks.home.artifacts import Artifact, Output
from causal_tasks.home.cache import model_stamp
from causal_tasks.home.parts import study_key
from causal_tasks.labels.coverage import best_pack, with_keywords
from causal_tasks.labels.labelled import Labelled
from causal_tasks.labels.pretrained import label_with_models
from causal_tasks.models.description import MEANING
from causal_tasks.snapshots.reviews import load_reviews
from causal_tasks.stages.encode import encode, load_vectors
from causal_tasks.stages.job import Job
from causal_tasks.stages.split import load_corpus, load_split_reviews, split
from causal_tasks.store import document
from causal_tasks.study import Aspect, load_pack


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
    return load_pack(pack) if pack else tuple(map(with_keywords, job.study.aspects))


def settings_of(job: Job) -> dict[str, Any]:
    """Every setting that bears on the result, with defaults and the pack spelt out."""
    study = job.study.model_copy(update={"aspects": aspects_of(job), "sentiment": job.study.sentiment_model})
    unused = {
        "name",
        "sources",
        "columns",
        "schedule",
        "quality",
        "quotes",
        "revision",
        *(["tuning"] if study.model != "finetuned" else []),
    }
    return study.model_dump(mode="json", exclude=unused) | {"pack": chosen_pack(job)}


def settings_digest(job: Job) -> str:
    """Names what outlives a snapshot and a release, but not a change of settings: audits and alerts."""
    return xxhash.xxh3_64_hexdigest(json.dumps(settings_of(job), sort_keys=True).encode())


def aspect_index(job: Job, name: str) -> int:
    names = [aspect.name for aspect in aspects_of(job)]
    if name not in names:
        raise InputError(f"The study has no aspect '{name}'. {suggest(name, names)}")
    return names.index(name)


def label(job: Job) -> Artifact:
    encoded, aspects, model = encode(job), aspects_of(job), job.study.sentiment_model

    def compute() -> Output:
        reviews, corpus = load_split_reviews(job), load_corpus(job)
        data, meaning = label_with_models(job.store, job.study, reviews, corpus, aspects, load_vectors(job))
        mentions = np.bincount(
            data.labels["aspect"][data.labels["label"] != "unknown"], minlength=len(aspects)
        )
        return Output(
            {"aspects": [aspect.name for aspect in aspects], "mentions": mentions.tolist()},
            {
                "labels.parquet": data.labels,
                "clauses.safetensors": {"mentions": data.mentions, "tone": data.tone},
                **({MEANING: asdict(meaning)} if meaning else {}),
            },
        )

    inputs = [encoded.key, [aspect.model_dump() for aspect in aspects], model_stamp(model)]
    return job.stored("label", inputs, compute)


def load_labelled(job: Job) -> Labelled:
    labelled = label(job)

    def load() -> Labelled:
        found = labelled.arrays("clauses.safetensors")
        return Labelled(
            reviews=load_split_reviews(job),
            corpus=load_corpus(job),
            aspects=aspects_of(job),
            mentions=found["mentions"],
            tone=found["tone"],
            labels=labelled.table("labels.parquet"),
        )

    return job.once(("labelled", labelled.key), load)
