"""Topics and narratives are found in one part of the reviews, and topics are measured in the rest."""

import textwrap
from importlib.util import find_spec
from typing import Any

import numpy as np
import pandas as pd
import yaml

from causal_tasks.cohorts.exploration import explored, split_for
from causal_tasks.discovery.proposals import propose, unused_name
from causal_tasks.discovery.sample import draw_sample
from causal_tasks.discovery.shares import break_down, periods
from causal_tasks.discovery.stories import MIN_REVIEWS, count_stories, unnamed
from causal_tasks.labels.keywords import find_keywords
from causal_tasks.labels.triples import Triple, parse_triples, parser_missing
from causal_tasks.results.discovery import Breakdown, Narratives, Topics
from causal_tasks.study import Aspect, Study
from causal_tasks.text.corpus import Corpus
from causal_tasks.text.names import Names
from causal_tasks.text.stems import stem_texts

EXPLORED_CLAUSES = 80_000
MEASURED_CLAUSES = 300_000


def topic_model_missing() -> str | None:
    return None if find_spec("topica") else "Topics need topica. Run `pip install 'whystars[topics]'`."


def find_proposals(reviews: pd.DataFrame, corpus: Corpus, study: Study, names: Names) -> Topics:
    """Topics that the study does not list. Each of `study.aspects` must already have its keywords."""
    if reason := topic_model_missing():
        return Topics(reason=reason)
    split = split_for(reviews)
    part = explored(reviews, split)
    sample = draw_sample(reviews, corpus, part, EXPLORED_CLAUSES, study.seed)
    proposals = propose(sample, study.aspects, names, study.seed) if len(sample.reviews) else []
    entries = [
        {"name": each.name, "contrast": each.contrast, "keywords": each.keywords, "discovered": split}
        for each in proposals
    ]
    topics = [*(each for each in study.aspects if each.keywords), *map(Aspect.model_validate, entries)]
    rest = draw_sample(reviews, corpus, ~part, MEASURED_CLAUSES, study.seed)
    breakdowns: list[Breakdown] = []
    if topics and len(rest.reviews):
        holds = rest.any_clause(find_keywords(stem_texts(rest.texts), topics))
        mentions = pd.DataFrame(holds, columns=[topic.name for topic in topics])
        cluster = np.arange(len(mentions))
        if split == "entities":
            entity = pd.factorize(rest.reviews["entity"])[0]
            cluster = np.where(entity < 0, len(cluster) + cluster, entity)
        columns = [(name, rest.reviews[f"field:{name}"]) for name in dict.fromkeys(study.segments)]
        if rest.reviews["date"].notna().any():
            columns.append(("period", periods(rest.reviews["date"])))
        breakdowns = [break_down(name, values, mentions, cluster) for name, values in columns]
    none = f"No unlisted topic recurs in the {len(sample.reviews):,} reviews that were explored."
    reason = None if proposals else none
    return Topics(proposals, _as_yaml(entries), breakdowns, len(sample.reviews), len(rest.reviews), reason)


def find_narratives(
    reviews: pd.DataFrame, corpus: Corpus, study: Study, clauses: int, names: Names
) -> Narratives:
    if reason := parser_missing():
        return Narratives(reason=reason)
    split = split_for(reviews)
    sample = draw_sample(reviews, corpus, explored(reviews, split), clauses, study.seed)
    rating = sample.reviews["rating"].to_numpy(float)
    triples = [unnamed(found, names) for found in parse_triples(sample.texts.tolist())]
    stories = count_stories(triples, sample.review, rating)
    entries = [
        {
            "name": unused_name(each.sentence, {aspect.name for aspect in study.aspects}),
            "narrative": {role: getattr(each, role) for role in Triple._fields},
            "discovered": split,
        }
        for each in stories
    ]
    none = f"No narrative recurs in {MIN_REVIEWS} of the {len(rating):,} reviews that were parsed."
    return Narratives(stories, _as_yaml(entries), len(sample.texts), len(rating), None if stories else none)


def _as_yaml(entries: list[dict[str, Any]]) -> str:
    """Indented to go under `aspects:` as `whystars init` writes it."""
    text = yaml.safe_dump(entries, sort_keys=False, default_flow_style=None, allow_unicode=True, width=100)
    return textwrap.indent(text, "  ") if entries else ""
