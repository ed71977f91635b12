"""Effects as files for a spreadsheet or a program."""

import csv
import io
import json
import re
from collections.abc import Iterable
from functools import cache, partial
from typing import TYPE_CHECKING, Any

from causal_tasks.report.advice import level
from causal_tasks.results.analysis import Analysis

if TYPE_CHECKING:
    import pandas as pd

FORMAT_VERSION = 1
FIGURES = (
    "n_treated",
    "n_control",
    "naive",
    "estimate",
    "std_error",
    "ci_low",
    "ci_high",
    "stars_at_stake",
    "baseline",
    "p_adjusted",
)
COLUMNS = ("aspect", "contrast", "status", *FIGURES, "reason")

# A spreadsheet that splits on semicolons or tabs starts a new cell inside our quotes, so those count too.
_FORMULA_START = re.compile(r"""(^|[;\t\r\n])(?=[\s"]*[=+\-@＝＋－＠])""")


def effects_csv(analysis: Analysis) -> str:
    """A row for each aspect."""
    rows = (
        [*(getattr(effect, column) for column in COLUMNS), level(effect), analysis.study, analysis.snapshot]
        for effect in analysis.effects
    )
    return _csv([[*COLUMNS, "verdict", "study", "snapshot"], *rows])


def table_csv(table: "pd.DataFrame") -> str:
    return _csv([table.columns, *zip(*(column.tolist() for _, column in table.items()), strict=True)])


def _csv(rows: Iterable[Iterable[Any]]) -> str:
    """Text that a spreadsheet would run gets a leading apostrophe."""
    text = io.StringIO()
    safe = cache(partial(_FORMULA_START.sub, r"\1'"))
    csv.writer(text).writerows(
        [safe(cell) if isinstance(cell, str) else cell for cell in cells] for cells in rows
    )
    return text.getvalue()


def effects_json(analysis: Analysis) -> str:
    """The whole analysis, with every name exactly as given."""
    return json.dumps({"format": FORMAT_VERSION, **analysis.to_dict()}, indent=1, allow_nan=False) + "\n"
