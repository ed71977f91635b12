"""`whystars init`: a commented study for a file of reviews."""

import glob
import os
import textwrap
from argparse import Namespace
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import yaml

from causal_tasks.commands.arguments import Printed
from causal_tasks.errors import InputError
from causal_tasks.ingest.columns import propose_covariates, recognise
from causal_tasks.ingest.tables import read_table
from causal_tasks.study import load_pack, load_study
from causal_tasks.study.sources import Columns
from causal_tasks.text.coverage import best_pack

TEMPLATE = """\
# Run this with: whystars run {output}
name: {name}

sources:
  - file: {file}  # relative to this study; a pattern such as exports/*.csv works too
    # mode: append  # keep reviews that leave the file, as from a rolling export; replace drops them

# The columns that were recognised. Roles: id, entity, rating, title, text, date, author.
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
    frame = read_table(given.file)
    columns = recognise(frame, Columns())
    texts = [columns.text] if isinstance(columns.text, str) else list(columns.text or ())
    pack, coverage = best_pack(frame[texts].astype("str").stack().dropna())
    found = {
        "columns": columns.model_dump(mode="json", exclude_none=True),
        "covariates": propose_covariates(frame, columns),
    }
    aspects = (
        f"  - name: {_inline(each.name)}\n    contrast: {each.contrast}\n"
        f"    keywords: {_wrapped(each.keywords)}"
        for each in load_pack(pack)
    )
    study = TEMPLATE.format(
        output=_inline(output.name),
        name=_inline(load_study(source).name),
        file=_inline(
            glob.escape(given.file if "://" in given.file else os.path.relpath(source, output.parent))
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
    return {
        "study": str(output),
        "pack": pack,
        **found,
    }, f"Wrote {output}. Check it, then: whystars run {output}"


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
