"""A source's columns stay as they were chosen on its first night."""

from collections.abc import Collection, Sequence

import pandas as pd

from causal_tasks.errors import InputError
from causal_tasks.ingest.names import plain
from causal_tasks.ingest.roles import BLANK, Layout, mapped, recognise, text_columns
from causal_tasks.ingest.tables import Table
from causal_tasks.study.sources import Columns

# A few JSON records may all lack a key that others have.
MIN_RECORDS = 5


def pinned_layout(
    table: Table, pinned: Sequence[Layout], date_format: str | None, fields: Collection[str]
) -> tuple[pd.DataFrame, Layout]:
    """The table under the pinned layout that fits best. Only a new column can take an empty role."""
    header = {plain(name) for name in table.frame.columns}

    def absent(layout: Layout) -> list[str]:
        return [name for name in mapped(layout.columns) if plain(name) not in header]

    layout = min(pinned, key=lambda each: (len(absent(each)), -len(mapped(each.columns))))
    columns, gone = layout.columns, absent(layout)
    if not table.declared:
        # JSON records omit blank values, so an optional column may be missing on any night. In a file of
        # only a few records, any column but the rating may be.
        optional = [columns.title, *text_columns(columns)[1:], columns.pros, columns.author]
        gone = [name for name in gone if name not in optional and len(table.frame) >= MIN_RECORDS]
        gone += [name for name in absent(layout) if name == columns.rating and name not in gone]
    if gone:
        raise _vanished(columns, gone)
    passed = {name: reason for name, reason in layout.ignored.items() if reason != BLANK}
    needed = {plain(name) for name in fields}
    unused = {name: passed[name] for name in table.frame if name in passed and plain(name) not in needed}
    blanks = dict.fromkeys(absent(layout))
    found = recognise(table.frame.drop(columns=list(unused)).assign(**blanks), columns, date_format, fields)
    return table.frame.assign(**blanks), Layout(found.columns, unused | found.ignored)


def _vanished(columns: Columns, gone: list[str]) -> InputError:
    roles = {name: role for role, name in columns.model_dump(exclude={"text"}).items() if name}
    lost = {roles.get(name, "text"): name for name in gone}
    return InputError(
        f"{' and '.join(f'the {role} was in the column {name!r}' for role, name in lost.items())}, "
        f"which the file no longer has. Restore it, or give the new name in the study, as in "
        f'`columns: {{{", ".join(f"{role}: NAME" for role in lost)}}}`. A name of "" does without the role.'
    )
