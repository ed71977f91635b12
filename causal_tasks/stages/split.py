"""Stage: cut the snapshot's reviews into clauses."""

from contextlib import suppress

import numpy as np
import pandas as pd

from causal_tasks.cohorts.folds import numbered
from causal_tasks.errors import InputError
from causal_tasks.home.artifacts import Artifact, Output, finished
from causal_tasks.ingest.values import typed
from causal_tasks.results.stages import Clauses
from causal_tasks.snapshots.reviews import load_reviews
from causal_tasks.stages.job import Job
from causal_tasks.text.corpus import Corpus, build_corpus, extend_corpus, text_keys
from causal_tasks.text.names import Names


def inputs(job: Job) -> str:
    job.require_gate()
    return job.snapshot.digest


def compute(job: Job) -> Output:
    """The reviews, in an order that depends on their content alone, and their clauses."""
    reviews = load_reviews(job.store, job.study, job.snapshot).drop(columns=["review_id", "sides"])
    texts = reviews.pop("text")
    foreign = ~reviews.pop("language").isin([*job.study.languages, "und"])
    content = pd.util.hash_pandas_object(
        pd.DataFrame({"entity": reviews["entity"], "text": texts}), index=False
    )
    reviews = reviews.assign(key=content, foreign=foreign, text_key=text_keys(texts.mask(foreign, "")))
    reviews = reviews.sort_values(list(reviews.columns))
    reviews["key"], foreign = numbered(reviews["key"]), reviews.pop("foreign").to_numpy()
    rules = job.key("rules", job.versions(job.code("split")))
    corpus = _cut(job, texts[reviews.index].mask(foreign, ""), reviews["text_key"].to_numpy(), rules)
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
    found = Clauses(
        counts, len(corpus.texts), reviews["entity"].nunique(), int(reviews["date"].count()), rules
    )
    tables = {"reviews": reviews.assign(**fields), "clauses": corpus.clauses, "texts": corpus.texts}
    return Output(found, {f"{name}.parquet": table for name, table in tables.items()})


def _cut(job: Job, texts: pd.Series, keys: np.ndarray, rules: str) -> Corpus:
    """The same rules always cut a text the same way, so the last night's cuts are reused if it had them."""
    for folder in finished(job.store, job.paths.artifact("split"))[-1:]:
        with suppress(FileNotFoundError):  # A prune may delete it at any time.
            if (earlier := Artifact.open(job.store, folder)).result(Clauses).rules == rules:
                known = earlier.table("reviews.parquet", ["text_key"])["text_key"].drop_duplicates()
                place = np.append(known.index, -1)[pd.Index(known).get_indexer(keys)]
                return extend_corpus(_corpus_of(earlier), place, texts)
    return build_corpus(texts)


def clauses(job: Job) -> Clauses:
    return job.artifact("split").result(Clauses)


def _corpus_of(stored: Artifact) -> Corpus:
    return Corpus(stored.table("clauses.parquet"), stored.table("texts.parquet"))


def load_corpus(job: Job) -> Corpus:
    stored = job.artifact("split")
    return job.once(("corpus", stored.key), lambda: _corpus_of(stored))


def load_split_reviews(job: Job) -> pd.DataFrame:
    """The reviews without their text, in the order that the corpus numbers them."""
    stored = job.artifact("split")
    return job.once(("reviews", stored.key), lambda: stored.table("reviews.parquet").drop(columns="text_key"))


def names_of(job: Job) -> Names:
    """People's names in the reviews. Entities' names and keywords are the user's own words, and are kept."""

    def learn() -> Names:
        entities = load_split_reviews(job)["entity"].dropna().unique()
        keywords = [word for aspect in job.aspects for word in aspect.keywords]
        return Names.of(load_corpus(job).texts["text"], [*entities, *keywords], job.study.languages)

    return job.once("names", learn)
