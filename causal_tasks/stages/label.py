"""Stage: find each aspect's mentions and their polarity."""

from dataclasses import asdict

import numpy as np

from causal_tasks.fitting.cohorts import Texts
from causal_tasks.home.artifacts import Output
from causal_tasks.home.cache import model_stamp
from causal_tasks.labels.labelled import Labelled
from causal_tasks.labels.pretrained import label_with_models
from causal_tasks.models.description import MEANING
from causal_tasks.results.stages import Labels
from causal_tasks.stages.encode import load_vectors
from causal_tasks.stages.job import Job
from causal_tasks.stages.split import load_corpus, load_split_reviews


def inputs(job: Job) -> str:
    return model_stamp(job.study.sentiment_model)


def compute(job: Job) -> Output:
    reviews, corpus, aspects = load_split_reviews(job), load_corpus(job), job.aspects
    data, meaning = label_with_models(job.store, job.study, reviews, corpus, aspects, load_vectors(job))
    mentions = np.bincount(data.labels["aspect"][data.labels["label"] != "unknown"], minlength=len(aspects))
    return Output(
        Labels([aspect.name for aspect in aspects], mentions.tolist()),
        {
            "labels.parquet": data.labels,
            "clauses.safetensors": {"mentions": data.mentions, "tone": data.tone},
            **({MEANING: asdict(meaning)} if meaning else {}),
        },
    )


def load_labelled(job: Job) -> Labelled:
    labelled = job.artifact("label")

    def load() -> Labelled:
        found = labelled.arrays("clauses.safetensors")
        return Labelled(
            reviews=load_split_reviews(job),
            corpus=load_corpus(job),
            aspects=job.aspects,
            mentions=found["mentions"],
            tone=found["tone"],
            labels=labelled.table("labels.parquet"),
        )

    return job.once(("labelled", labelled.key), load)


def load_texts(job: Job, with_vectors: bool = True) -> Texts:
    data = load_labelled(job)
    return Texts(data.corpus.texts, data.tone, load_vectors(job) if with_vectors else None)
