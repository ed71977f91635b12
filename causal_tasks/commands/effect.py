"""`whystars effect`: one effect from the user's own table."""

from argparse import Namespace
from dataclasses import replace
from itertools import islice

from causal_tasks.api import estimate_effect
from causal_tasks.commands.arguments import Printed
from causal_tasks.ingest.tables import scan_table
from causal_tasks.report.terminal import format_table
from causal_tasks.report.wording import printable


def effect(given: Namespace) -> Printed:
    options = {
        name: getattr(given, name) for name in ("text", "covariates", "segments", "cluster", "model", "home")
    }
    table = scan_table(given.file)
    found = estimate_effect(table.frame.reset_index(drop=True), given.treatment, given.outcome, **options)
    for line, reason in islice(table.faults.items(), 1):
        note = f"Lines that were left out: {len(table.faults):,}. On line {line}, {reason}."
        found = replace(found, notes=[note, *found.notes])
    lines = [format_table([found]), *found.notes]
    for part in found.segments:
        figures = part.reason or f"{part.estimate:+.3g} ({part.ci_low:+.3g} to {part.ci_high:+.3g})"
        lines.append(printable(f"{part.column} = {part.value}: {figures}"))
    if varied := found.heterogeneity:
        lines += map(printable, filter(None, [varied.sentence, varied.reason]))
    return found.to_dict(), "\n".join(lines)
