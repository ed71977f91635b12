"""`whystars erase`: remove reviews from everything that whystars holds, and keep them out."""

from argparse import Namespace
from dataclasses import asdict

from causal_tasks.commands.arguments import Printed
from causal_tasks.errors import InputError
from causal_tasks.upkeep.erase import erase as erase_reviews


def erase(given: Namespace) -> Printed:
    if not (given.review or given.author):
        raise InputError("Say what to erase, with --review ID or --author NAME.")
    done = erase_reviews(given.study, given.store, given.review, given.author)
    lines = [f"Reviews erased: {done.reviews:,}. They stay out, even if a source still has them."]
    if done.snapshots:
        lines.append(
            f"The study's reports and models are deleted, and so are the files of {done.runs:,} MLflow runs. "
            "Run the study again for a new report."
        )
    return asdict(done), "\n".join(lines)
