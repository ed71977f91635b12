"""The ranked effects as a plain-text table."""

import unicodedata
from collections.abc import Callable

from causal_tasks.report import advice
from causal_tasks.report.wording import MISSING, clipped, figure, interval, printable, signed
from causal_tasks.results.analysis import Analysis
from causal_tasks.results.effect import Check, Effect

MAX_REASONS = 5
_OPTIONAL_COLUMNS: dict[str, Callable[[Effect], str]] = {
    "at stake": lambda effect: signed(effect.stars_at_stake),
    "baseline": lambda effect: signed(effect.baseline),
    "history": lambda effect: signed(each.estimate if (each := effect.comparisons.get("history")) else None),
    "verdict": lambda effect: advice.level(effect) or MISSING,
}


def format_analysis(analysis: Analysis, truth: dict[str, float] | None = None) -> str:
    notes = dict.fromkeys([*analysis.notes, *(note for each in analysis.effects for note in each.notes)])
    table = format_table(analysis.effects, truth)
    return "\n\n".join([analysis.question, table, *map(printable, notes), f"Report: {analysis.report}"])


def format_table(effects: list[Effect], truth: dict[str, float] | None = None) -> str:
    """A row for each effect in the order given, then a short summary.

    `truth` maps aspects to their true effects, which are shown with whether the interval holds them.
    """
    header = ["aspect", "treated", "control", "naive", "effect", "95% interval"]
    rows = [_cells(effect) for effect in effects]
    for name, cell in _OPTIONAL_COLUMNS.items():
        if set(column := [cell(effect) for effect in effects]) - {MISSING}:
            header.append(name)
            for row, value in zip(rows, column, strict=True):
                row.append(value)
    if truth is not None:
        header += ["true effect", "in interval"]
        for row, effect in zip(rows, effects, strict=True):
            row += [signed(truth.get(effect.aspect)), _holds(effect, truth.get(effect.aspect))]
    remarks = [printable(line) for line in _summary(effects) + _reasons(effects)]
    return "\n".join(_aligned([header, *rows]) + (["", *remarks] if remarks else []))


def format_checks(checks: list[Check]) -> str:
    return "\n".join(printable(f"  {check.status}  {check.sentence}") for check in checks)


def _summary(effects: list[Effect]) -> list[str]:
    """The advice. An effect from a plain table has no advice or report, so its warnings are shown."""
    if all(effect.stars_at_stake is None for effect in effects):
        return [check.sentence for effect in effects for check in effect.checks if check.status != "pass"]
    rest = advice.the_rest(effects)
    return [advice.headline(effects), *(f"{title}: {names}." for title, names in rest.items())]


def _reasons(effects: list[Effect]) -> list[str]:
    reasons = [f"{e.aspect}: {e.reason.removeprefix(e.aspect + ': ')}" for e in effects if e.reason]
    more = len(reasons) - MAX_REASONS
    return reasons[:MAX_REASONS] + ([f"The report has the reasons for {more} more."] if more > 0 else [])


def _cells(effect: Effect) -> list[str]:
    return [
        clipped(printable(effect.aspect)),
        figure(effect.n_treated),
        figure(effect.n_control),
        signed(effect.naive),
        signed(effect.estimate),
        interval(effect.ci_low, effect.ci_high) if effect.status == "ok" else "not estimable",
    ]


def _holds(effect: Effect, true: float | None) -> str:
    if true is None or effect.ci_low is None or effect.ci_high is None:
        return MISSING
    return "yes" if effect.ci_low <= true <= effect.ci_high else "no"


def _aligned(rows: list[list[str]]) -> list[str]:
    """The first column to the left and the others to the right, with a rule under the first row."""
    widths = [max(map(_width, column)) for column in zip(*rows, strict=True)]
    lines = []
    for name, *numbers in [rows[0], ["-" * width for width in widths], *rows[1:]]:
        padded = name + " " * (widths[0] - _width(name))
        lines.append("  ".join([padded, *map(str.rjust, numbers, widths[1:])]))
    return lines


def _width(text: str) -> int:
    """Terminal columns: two for an East Asian character, none for a combining accent."""
    shown = (char for char in text if not unicodedata.combining(char))
    return sum(2 if unicodedata.east_asian_width(char) in "WF" else 1 for char in shown)
