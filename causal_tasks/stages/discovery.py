"""Stage: look for what the study does not ask about. It never changes the study."""

import logging
from collections.abc import Callable
from functools import partial
from typing import TypeVar

from causal_tasks.discovery.explore import find_narratives, find_proposals
from causal_tasks.home.artifacts import Output
from causal_tasks.labels.triples import MODEL
from causal_tasks.results.discovery import Discovery, Narratives, Topics
from causal_tasks.stages.code import installed_version
from causal_tasks.stages.job import Job
from causal_tasks.stages.split import clauses, load_corpus, load_split_reviews, names_of

MIN_REVIEWS_IN_RUN = 3000
PARSED_IN_RUN = 5000
PARSED_ON_REQUEST = 15_000

Part = TypeVar("Part", Topics, Narratives)
log = logging.getLogger(__name__)


def inputs(job: Job) -> list[str | None]:
    """Installing or upgrading an extra gives a new result."""
    return [installed_version(name) for name in ("topica", "spacy", MODEL)]


def compute(job: Job) -> Output:
    if (count := clauses(job).reviews["analysed"]) >= MIN_REVIEWS_IN_RUN:
        return Output(_explore(job, PARSED_IN_RUN))
    reason = (
        f"A run explores studies of {MIN_REVIEWS_IN_RUN:,} reviews or more, and this has {count:,}. "
        "`whystars discover` tries at any size."
    )
    return Output(Discovery(Topics(reason=reason), Narratives(reason=reason)))


def discover(job: Job) -> Discovery:
    """When it is asked for by name, it tries at any size, and parses more."""
    explore = partial(_explore, job.within("discovery"), PARSED_ON_REQUEST)
    return job.stored(
        "discovery", [job.inputs("discovery"), PARSED_ON_REQUEST], lambda: Output(explore())
    ).result(Discovery)


def _explore(job: Job, parsed: int) -> Discovery:
    study = job.study.model_copy(update={"aspects": job.aspects})
    reviews, corpus, names = load_split_reviews(job), load_corpus(job), names_of(job)
    topics = _or_reason(Topics, lambda: find_proposals(reviews, corpus, study, names))
    return Discovery(
        topics, _or_reason(Narratives, lambda: find_narratives(reviews, corpus, study, parsed, names))
    )


def _or_reason(kind: type[Part], find: Callable[[], Part]) -> Part:
    """A fault in an optional library must not cost a night its effects.

    An OSError, such as a full disk, may pass. It fails the stage, so that it is never stored as the result.
    """
    try:
        return find()
    except (ArithmeticError, ImportError, RuntimeError, ValueError) as error:
        log.warning("Warning: %s could not be found: %s", kind.__name__.lower(), error)
        return kind(reason=f"{kind.__name__} could not be found: {error}")
