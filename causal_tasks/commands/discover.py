"""The command that proposes aspects."""

from argparse import Namespace

from causal_tasks.commands.arguments import Printed
from causal_tasks.report.wording import printable
from causal_tasks.results.discovery import Breakdown, Narratives, Topics
from causal_tasks.runners.local import open_job
from causal_tasks.stages import discovery

MAX_GAPS = 5
_PASTE = "Paste any of these under `aspects:`. `discovered` keeps the explored reviews out of its effect."


def discover(given: Namespace) -> Printed:
    job = open_job(given.study, given.store, as_of=given.as_of)
    found = discovery.discover(job)
    blocks = [_proposals(found.topics), *map(_gaps, found.topics.breakdowns), _stories(found.narratives)]
    if entries := (found.topics.yaml + found.narratives.yaml).splitlines():
        blocks.append([_PASTE, "", *entries])
    return found.to_dict(), "\n\n".join("\n".join(map(printable, lines)) for lines in blocks)


def _proposals(topics: Topics) -> list[str]:
    if topics.reason:
        return [topics.reason]
    return [
        f"Aspects that the study lacks, by their link to the rating in {topics.explored:,} reviews",
        "Coverage  Keywords",
        *(f"{each.coverage:8.1%}  {', '.join(each.keywords)}" for each in topics.proposals),
    ]


def _gaps(breakdown: Breakdown) -> list[str]:
    clear = [
        (group.value, each)
        for group in breakdown.groups
        for each in group.shares
        if each.gap_low > 0 or each.gap_high < 0
    ]
    lines = [
        f"  {each.topic} in {value}: {each.share:.1%} ({each.ci_low:.1%} to {each.ci_high:.1%}), "
        f"against {abs(each.share - each.gap):.1%} elsewhere"
        for value, each in sorted(clear, key=lambda pair: -abs(pair[1].gap))[:MAX_GAPS]
    ]
    heading = f"Largest gaps in topic shares by {breakdown.column}, with no allowance for their number"
    return [heading, *(lines or [f"  {breakdown.reason or 'None is clear.'}"])]


def _stories(narratives: Narratives) -> list[str]:
    if narratives.reason:
        return [narratives.reason]
    return [
        f"Narratives in {narratives.reviews:,} reviews",
        "Reviews  Rating  Agent, verb, patient",
        *(f"{each.reviews:7,}  {each.mean_rating:6.2f}  {each.sentence}" for each in narratives.stories),
    ]
