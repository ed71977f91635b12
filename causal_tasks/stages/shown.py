"""What of reviewers' words a study may show. Models and estimates read the text as it was stored."""

from dataclasses import replace

from causal_tasks.home.artifacts import Artifact
from causal_tasks.report.privacy import without_quotes
from causal_tasks.stages.job import Job
from causal_tasks.stages.label import aspects_of
from causal_tasks.stages.split import load_corpus, load_split_reviews
from causal_tasks.text.names import Names


def names_of(job: Job) -> Names:
    """The names of the study's entities, and its keywords, are the user's words and are kept."""

    def learn() -> Names:
        entities = load_split_reviews(job)["entity"].dropna().unique()
        keywords = [word for aspect in aspects_of(job) for word in aspect.keywords]
        return Names.of(load_corpus(job).texts["text"], [*entities, *keywords], job.study.languages)

    return job.once("names", learn)


def as_quoted(job: Job, stored: Artifact) -> Artifact:
    """Quotes are left out on the way from the store, so that turning them off or on computes nothing."""
    return stored if job.study.quotes else replace(stored, summary=without_quotes(stored.summary))
