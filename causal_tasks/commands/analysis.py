"""The commands that end in effects: run, demo and effect."""

from argparse import Namespace

from causal_tasks.commands.arguments import Printed, study_from
from causal_tasks.effects.results import Analysis
from causal_tasks.report.terminal import format_table
from causal_tasks.report.wording import printable
from causal_tasks.store import open_store
from causal_tasks.study import load_study


def run(given: Namespace) -> Printed:
    study, store = study_from(given), open_store(given.home)
    from causal_tasks.stages.run import run

    analysis = run(study, store, as_of=given.as_of, accept=given.accept)
    return analysis.to_dict(), _summary(analysis)


def demo(given: Namespace) -> Printed:
    from causal_tasks.stages.demo import running_demo
    from causal_tasks.stages.run import run

    store = open_store(given.home)
    with running_demo(store.local("demo")) as prepared:
        analysis = run(load_study(prepared.study, model=given.model), store)
    return {**analysis.to_dict(), "truth": prepared.truth}, _summary(analysis, prepared.truth)


def effect(given: Namespace) -> Printed:
    from causal_tasks.api import estimate_effect
    from causal_tasks.ingest.tables import read_table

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


def _summary(analysis: Analysis, truth: dict[str, float] | None = None) -> str:
    notes = dict.fromkeys([*analysis.notes, *(note for each in analysis.effects for note in each.notes)])
    table = format_table(analysis.effects, truth)
    return "\n\n".join([analysis.question, table, *map(printable, notes), f"Report: {analysis.report}"])
