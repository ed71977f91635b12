"""`whystars effect`: one effect from the user's own table."""

from argparse import Namespace

from causal_tasks.api import estimate_effect
from causal_tasks.commands.arguments import Printed
from causal_tasks.ingest.tables import read_table
from causal_tasks.report.terminal import format_table
from causal_tasks.report.wording import printable


def effect(given: Namespace) -> Printed:
    options = {
        name: getattr(given, name) for name in ("text", "covariates", "segments", "cluster", "model", "home")
    }
    found = estimate_effect(read_table(given.file), given.treatment, given.outcome, **options)
    lines = [format_table([found]), *found.notes]
    for part in found.segments:
        figures = part.reason or f"{part.estimate:+.3g} ({part.ci_low:+.3g} to {part.ci_high:+.3g})"
        lines.append(printable(f"{part.column} = {part.value}: {figures}"))
    if varied := found.heterogeneity:
        lines += map(printable, filter(None, [varied.sentence, varied.reason]))
    return found.to_dict(), "\n".join(lines)
