"""How a source was read: what is pinned for the next night, and what its owner is told."""

from dataclasses import dataclass, field
from typing import Any

from pydantic import TypeAdapter

from causal_tasks.ingest.roles import Layout, text_columns
from causal_tasks.ingest.scales import Scale
from causal_tasks.study.sources import Columns

MAX_LISTED = 12
MAX_NAME_CHARACTERS = 40
_ROLES = ("title", "pros", "cons", "entity", "date", "id", "author")


@dataclass
class Reading:
    """`layouts` has one entry for each kind of header among the files.

    `given` is what the study said of the columns. `ends_lines` says whether the files ended with a line
    break, and `day_first` how their dates are written. `tail` has hashes of the last few texts.
    `not_selected` and `undated` count the rows that the source's settings passed over, and those whose date
    was only a stand-in.
    """

    scale: Scale = (1.0, 5.0)
    given: Columns = field(default_factory=Columns)
    date_format: str | None = None
    layouts: list[Layout] = field(default_factory=list)
    encodings: list[str] = field(default_factory=list)
    ends_lines: bool = False
    day_first: bool | None = None
    tail: list[str] = field(default_factory=list)
    not_selected: int = 0
    undated: int = 0

    def roles(self) -> dict[str, Any]:
        """Each role's column, or a list of them, or None."""
        found = {}
        for role in Columns.model_fields:
            named = (
                text_columns(each.columns) if role == "text" else [getattr(each.columns, role)]
                for each in self.layouts
            )
            names = list(dict.fromkeys(name for own in named for name in own if name))
            found[role] = names[0] if len(names) == 1 else names or None
        return found

    def ignored(self) -> dict[str, str]:
        return {name: reason for layout in self.layouts for name, reason in layout.ignored.items()}

    def describe(self, source: str, crawled: bool = False) -> str:
        scale, roles = f"on a scale of {self.scale[0]:g} to {self.scale[1]:g}", self.roles()
        if crawled:
            return f"The ratings of {source} are {scale}."
        parts = [f"the rating is {_quoted(roles['rating'])}, {scale}"]
        parts.append(f"the text is {_quoted(roles['text'])}")
        for role in filter(roles.get, _ROLES):
            parts.append(f"the {role} {'are' if role in ('pros', 'cons') else 'is'} {_quoted(roles[role])}")
        sentences = [f"In {source}, {'; '.join(parts)}."]
        if lacking := [role for role in ("entity", "date") if not roles[role]]:
            sentences.append(f"There is no {' and no '.join(lacking)}.")
        if ignored := sorted(self.ignored().items(), key=lambda pair: not pair[1]):
            listed = [_quoted(name) + (f" ({why})" if why else "") for name, why in ignored[:MAX_LISTED]]
            more = f", and {len(ignored) - MAX_LISTED} more" if len(ignored) > MAX_LISTED else ""
            sentences.append(f"Ignored: {', '.join(listed)}{more}.")
        if self.encodings:
            sentences.append(f"Its encoding is {' and '.join(self.encodings)}.")
        if self.not_selected:
            sentences.append(f"Rows that the source's settings do not select: {self.not_selected:,}.")
        if self.undated:
            sentences.append(f"Reviews kept without a date, as theirs is only a stand-in: {self.undated:,}.")
        return " ".join(sentences)


READING = TypeAdapter(Reading)


def _quoted(names: str | list[str]) -> str:
    listed = [names] if isinstance(names, str) else names
    return " and ".join(repr(name[:MAX_NAME_CHARACTERS]) for name in listed)
