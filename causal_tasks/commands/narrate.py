"""`whystars narrate`: a signed causal map as prose."""

import logging
from argparse import Namespace

from causal_tasks.commands.arguments import Printed
from causal_tasks.errors import InputError
from causal_tasks.ingest.map_file import read_map
from causal_tasks.narrate import story
from causal_tasks.narrate.language import writer

log = logging.getLogger(__name__)


def narrate(given: Namespace) -> Printed:
    if not given.model and (given.endpoint or given.no_tags or given.shots is not None):
        raise InputError("--endpoint, --shots and --no-tags are for a language model. Name one with --model.")
    signed, write = read_map(given.file), None
    if given.model:
        shots = 3 if given.shots is None else given.shots
        write = writer(given.model, endpoint=given.endpoint, shots=shots, tags=not given.no_tags)
    narration = story.narrate(signed, write)
    if write:
        log.info(
            "%d of the model's %d sentences (%.0f%%) failed the checker and were replaced.",
            *(narration.replaced, len(narration.sentences), 100 * narration.replaced_share),
        )
    return narration.to_dict(), narration.text
