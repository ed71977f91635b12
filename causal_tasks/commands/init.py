"""`whystars init`: a commented study for a file of reviews."""

import glob
import os
import textwrap
from argparse import Namespace
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pandas as pd
import yaml

from causal_tasks.commands.arguments import Printed
from causal_tasks.errors import InputError
from causal_tasks.ingest.covariates import propose_covariates
from causal_tasks.ingest.rows import source_rows
from causal_tasks.ingest.scales import ScaleChanges
from causal_tasks.ingest.tables import scan_table
from causal_tasks.labels.coverage import best_pack
from causal_tasks.report.wording import printable
from causal_tasks.study import load_pack, load_study
from causal_tasks.study.sources import Source

TEMPLATE = """\
# Run this with: whystars run {output}
name: {name}

# A file is relative to this study, and a pattern such as exports/*.csv works too.
# `mode: append` keeps reviews that leave the file, as from a rolling export; `mode: replace` drops them.
sources:
{sources}

# The columns that were recognised. Roles: id, entity, rating, title, text, pros, cons, date, author.
columns: {columns}

# review: how much does an aspect move one reviewer's rating?
# entity: how much does it move an entity's average? Needs many entities with five reviews or more.
# history: how much does it move an entity's later average? Needs dates as well.
design: review

# frozen is the default CausalBERT, and finetuned wants a GPU. words needs no download, and is less accurate.
model: frozen

# Traits to adjust for, and to break effects down by. Never a sub-rating: it is an outcome.
covariates: {covariates}
segments: []

# When Airflow runs it (cron, UTC).
schedule: "0 2 * * *"

# From the {pack} pack, which {coverage:.0%} of the reviews mention. Keywords match by stem.
# polarity compares praise with complaint; mention compares bringing it up with not.
aspects:
{aspects}
"""


def init(given: Namespace) -> Printed:
    source, output = Path(given.file).expanduser(), Path(given.output).expanduser()
    table = scan_table(given.file)
    parts: list[dict[str, Any]] = [{}]
    try:
        read = [source_rows([(given.file, table)], Source(file=given.file), (), b"")]
    except ScaleChanges as change:
        parts = change.parts
        read = [
            source_rows([(given.file, table)], Source(file=given.file, **part), (), b"") for part in parts
        ]
    reading, columns = read[0].reading, read[0].reading.layouts[0].columns
    pack, coverage = best_pack(pd.concat([rows.usable["text"] for rows in read]))
    found = {
        "columns": columns.model_dump(mode="json", exclude_none=True),
        "covariates": propose_covariates(table.frame, columns),
    }
    pattern = glob.escape(given.file if "://" in given.file else os.path.relpath(source, output.parent))
    settings = ({"file": pattern, **part} for part in parts)
    aspects = (
        f"  - name: {_inline(each.name)}\n    contrast: {each.contrast}\n"
        f"    keywords: {_wrapped(each.keywords)}"
        for each in load_pack(pack)
    )
    study = TEMPLATE.format(
        output=_inline(output.name),
        name=_inline(load_study(source).name),
        sources="\n".join(
            "  - " + "\n    ".join(f"{key}: {_inline(value)}" for key, value in own.items())
            for own in settings
        ),
        pack=pack,
        coverage=coverage,
        aspects="\n".join(aspects),
        **{key: _inline(value) for key, value in found.items()},
    )
    try:
        with output.open("x", encoding="utf-8") as file:
            file.write(study)
    except OSError as error:
        raise InputError(
            f"Cannot write {output}: {error.strerror}. Choose another name with --output."
        ) from None
    notes = [printable(rows.reading.describe(given.file)) for rows in read]
    said = {"study": str(output), "pack": pack, "scale": reading.scale, "ignored": list(reading.ignored())}
    return said | found, "\n".join([*notes, f"Wrote {output}. Check it, then: whystars run {output}"])


def _wrapped(keywords: Iterable[str]) -> str:
    """A flow-style list whose lines break between keywords, never inside one."""
    unbroken = ", ".join(_inline(each).replace(" ", "\N{NO-BREAK SPACE}") for each in keywords)
    lines = textwrap.wrap(f"[{unbroken}]", 90, break_on_hyphens=False)
    return "\n      ".join(lines).replace("\N{NO-BREAK SPACE}", " ")


def _inline(value: Any) -> str:
    """A value as flow-style YAML, quoted as it needs."""
    listed = yaml.safe_dump(
        [value], default_flow_style=True, allow_unicode=True, sort_keys=False, width=float("inf")
    )
    return listed.strip()[1:-1]
