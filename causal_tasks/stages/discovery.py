"""Stage: look for what the study does not ask about. It never changes the study."""

import logging
from collections.abc import Callable
from typing import TypeVar

from pydantic import TypeAdapter

from causal_tasks.discovery.explore import find_narratives, find_proposals, topic_model_missing
from causal_tasks.home.artifacts import Artifact, Output
from causal_tasks.labels.triples import parser_missing
from causal_tasks.results.discovery import Discovery, Narratives, Topics
from causal_tasks.stages.job import Job
from causal_tasks.stages.label import aspects_of
from causal_tasks.stages.shown import names_of
from causal_tasks.stages.split import load_corpus, load_split_reviews, split

MIN_REVIEWS_IN_RUN = 3000
PARSED_IN_RUN = 5000
PARSED_ON_REQUEST = 15_000

Part = TypeVar("Part", Topics, Narratives)
log = logging.getLogger(__name__)


def discover(job: Job, asked: bool = False) -> Artifact:
    """Its summary is the Discovery. Unless `asked` for by name, it skips small studies and parses less."""
    clauses, study = split(job), job.study.model_copy(update={"aspects": aspects_of(job)})

    def compute() -> Output:
        if not asked and (count := clauses.summary["reviews"]["analysed"]) < MIN_REVIEWS_IN_RUN:
            reason = (
                f"A run explores studies of {MIN_REVIEWS_IN_RUN:,} reviews or more, and this has {count:,}. "
                "`whystars discover` tries at any size."
            )
            return Output(Discovery(Topics(reason=reason), Narratives(reason=reason)).to_dict())
        reviews, corpus, names = load_split_reviews(job), load_corpus(job), names_of(job)
        parsed = PARSED_ON_REQUEST if asked else PARSED_IN_RUN
        topics = _or_reason(Topics, lambda: find_proposals(reviews, corpus, study, names))
        narratives = _or_reason(Narratives, lambda: find_narratives(reviews, corpus, study, parsed, names))
        return Output(Discovery(topics, narratives).to_dict())

    settings = study.model_dump(mode="json", include={"aspects", "segments", "seed"})
    return job.stored(
        "discover", [clauses.key, settings, asked, topic_model_missing(), parser_missing()], compute
    )


def discovery_of(discovered: Artifact) -> Discovery:
    return TypeAdapter(Discovery).validate_python(discovered.summary)


def _or_reason(kind: type[Part], find: Callable[[], Part]) -> Part:
    """A fault in an optional library must not cost a night its effects."""
    try:
        return find()
    except (ArithmeticError, ImportError, OSError, RuntimeError, ValueError) as error:
        log.warning("Warning: %s could not be found: %s", kind.__name__.lower(), error)
        return kind(reason=f"{kind.__name__} could not be found: {error}")
