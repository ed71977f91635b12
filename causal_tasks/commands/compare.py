"""`whystars compare`: snapshots or models side by side."""

import json
import textwrap
from argparse import Namespace
from dataclasses import asdict
from typing import Any

import pandas as pd

from causal_tasks.commands.arguments import Printed
from causal_tasks.report.wording import MISSING, figure, interval, printable, signed
from causal_tasks.tracking.compare import Row, SideBySide
from causal_tasks.tracking.compare import compare as side_by_side

_HEADER = ["", "treated", "control", "naive", "effect", "95% interval", "verdict", "shared error"]
_ADVICE = (
    "Shared error is each model's outcome error on the units that all have alike, each scored by the fold\n"
    "that left it out. Lower is better. A larger effect is not a better one."
)


def compare(given: Namespace) -> Printed:
    found = side_by_side(given.store, given.study.name, given.results)
    return asdict(found), "\n\n".join([_results(found), _settings(found), _table(found), _ADVICE])


def _results(found: SideBySide) -> str:
    return "\n".join(
        f"{number}: snapshot {each.snapshot}, {each.design} design, {each.model}, key {each.key[:8]}"
        + (" (published)" if each.published else "")
        for number, each in enumerate(found.results, 1)
    )


def _settings(found: SideBySide) -> str:
    if not found.settings:
        return "The settings are the same."
    lines = ["These settings differ:"]
    lines += [printable(f"  {name}: {' | '.join(map(_short, own))}") for name, own in found.settings.items()]
    if "design" in found.settings:
        lines.append("Designs answer different questions, so their effects need not agree.")
    return "\n".join(lines)


def _short(value: Any) -> str:
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return MISSING if value is None else textwrap.shorten(text, 70, placeholder="...")


def _table(found: SideBySide) -> str:
    rows, remarks = [], []
    for aspect in found.aspects:
        name = printable(aspect.aspect)
        shared = "" if aspect.shared_units is None else f"on {aspect.shared_units:,}"
        rows.append([name, *[""] * (len(_HEADER) - 2), shared])
        for number, (result, row) in enumerate(zip(found.results, aspect.rows, strict=True), 1):
            rows.append([f"  {number}: {result.model}", *_cells(row)])
            if row and row.failed_checks:
                remarks.append(f"{name} in {number} failed: {', '.join(row.failed_checks)}.")
        if shared and not any(row and row.shared_rmse is not None for row in aspect.rows):
            remarks.append(f"{name}: too few units are alike to compare the models.")
    table = pd.DataFrame(rows, columns=_HEADER).set_index("").rename_axis(None).to_string()
    return "\n".join([*map(str.rstrip, table.splitlines()), *(["", *remarks] if remarks else [])])


def _cells(row: Row | None) -> list[str]:
    if row is None:
        return [MISSING] * (len(_HEADER) - 1)
    return [
        figure(row.n_treated),
        figure(row.n_control),
        signed(row.naive),
        signed(row.estimate),
        interval(row.ci_low, row.ci_high) if row.status == "ok" else "not estimable",
        row.verdict or MISSING,
        MISSING if row.shared_rmse is None else f"{row.shared_rmse:.3f}",
    ]
