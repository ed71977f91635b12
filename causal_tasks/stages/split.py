"""Stage: cut the snapshot's reviews into clauses."""

import numpy as np

from causal_tasks.cohorts.folds import content_keys
from causal_tasks.errors import InputError
from causal_tasks.ingest.values import typed
from causal_tasks.stages.job import Artifact, Job, Output
from causal_tasks.stages.snapshots import load_reviews
from causal_tasks.text.corpus import Corpus, build_corpus


def split(job: Job) -> Artifact:
    """Reviews in an order that depends on their content alone, and their clauses."""

    def compute() -> Output:
        reviews = load_reviews(job.store, job.study, job.snapshot).drop(columns="review_id")
        reviews = reviews.sort_values(list(reviews.columns), ignore_index=True)
        reviews["key"] = content_keys(reviews[["entity", "text"]])
        foreign = ~reviews.pop("language").isin([*job.study.languages, "und"])
        corpus = build_corpus(reviews.pop("text").mask(foreign, ""))
        reviews["readable"] = np.bincount(corpus.clauses["review"], minlength=len(reviews)) > 0
        if corpus.texts.empty:
            raise InputError(
                f"No review has text to analyse: {foreign.sum():,} of {len(reviews):,} are not in "
                f"{', '.join(job.study.languages)}, and the rest are empty or only restate the rating. "
                "Check `columns.text`, or set `languages` and an `encoder` that reads them."
            )
        fields = {name: typed(reviews[name]) for name in reviews if name.startswith("field:")}
        counts = {
            "total": len(reviews),
            "analysed": int(reviews["readable"].sum()),
            "without_text": int((~reviews["readable"] & ~foreign).sum()),
            "other_language": int(foreign.sum()),
        }
        known = {"entities": reviews["entity"].nunique(), "dated": int(reviews["date"].count())}
        tables = {"reviews": reviews.assign(**fields), "clauses": corpus.clauses, "texts": corpus.texts}
        files = {f"{name}.parquet": table for name, table in tables.items()}
        return Output({"reviews": counts, "sentences": len(corpus.texts), **known}, dict(files))

    _ = job.gate
    return job.stored("clauses", [job.snapshot.digest, job.study.languages, job.study.fields], compute)


def load_corpus(job: Job) -> Corpus:
    return Corpus(split(job).table("clauses.parquet"), split(job).table("texts.parquet"))
