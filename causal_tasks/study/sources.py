"""The study's settings for where reviews come from and how to read them."""

import codecs
from datetime import date
from glob import glob
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, FiniteFloat, model_validator

from causal_tasks.errors import InputError
from causal_tasks.study.addresses import shown
from causal_tasks.study.section import Section


def _as_range(value: Any) -> Any:
    """`scale: 10` is short for `[1, 10]`, and so is `1-10`."""
    if isinstance(value, str) and "-" in value[1:]:
        return value.rsplit("-", 1)
    return (1, value) if isinstance(value, int | float | str) else value


def _rising(scale: tuple[float, float]) -> tuple[float, float]:
    if scale[0] >= scale[1]:
        raise ValueError("a scale goes from the lowest rating to the highest, as in [1, 5]")
    return scale


def _known_encoding(name: str) -> str:
    try:
        "".encode(name)
    except LookupError:
        raise ValueError(f"there is no encoding '{name}'. Try utf-8, utf-16 or cp1252") from None
    return codecs.lookup(name).name


def _as_texts(given: Any) -> list[str]:
    return [str(each) for each in (given if isinstance(given, list | tuple) else [given])]


Mode = Literal["replace", "append"]
Scale = Annotated[tuple[FiniteFloat, FiniteFloat], BeforeValidator(_as_range), AfterValidator(_rising)]
Values = Annotated[tuple[str, ...], BeforeValidator(_as_texts)]


class Columns(Section):
    """The file's own name for each role. Roles left out are recognised, and "" does without one."""

    id: str | None = None
    entity: str | None = None
    rating: str | None = None
    title: str | None = None
    text: str | tuple[str, ...] | None = None
    pros: str | None = None
    cons: str | None = None
    date: str | None = None
    author: str | None = None


class Source(Section):
    """A file or a glob. Settings left out are read from the file, or asked for where it is ambiguous.

    `start`, `end` and `where` select rows. `columns` override the study's own.
    """

    file: str
    name: str = ""
    mode: Mode | None = None
    sheet: str | None = None
    scale: Scale | None = None
    date_format: str | None = None
    encoding: Annotated[str, AfterValidator(_known_encoding)] | None = None
    columns: Columns = Columns()
    start: date | None = None
    end: date | None = None
    where: dict[str, Values] = Field(default_factory=dict)

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.start and self.end and self.start > self.end:
            raise ValueError("the source ends before it starts. Swap its dates")
        return self

    @model_validator(mode="before")
    @classmethod
    def _named_as_written(cls, given: Any) -> Any:
        """The default name is `file` as written. The path is made absolute later, and differs by machine."""
        return {"name": given["file"], **given} if isinstance(given, dict) and "file" in given else given


def not_a_file(url: str) -> InputError:
    return InputError(f"{shown(url)} is neither a local file nor in s3://. Download it, and give its path.")


def local_files(pattern: str) -> list[str]:
    """The file of that name, or else the files that the glob matches, in order of name."""
    if Path(pattern).is_file():
        return [pattern]
    matches = (Path(match) for match in glob(pattern, recursive=True))  # noqa: PTH207
    if files := sorted(str(path) for path in matches if path.is_file()):
        return files
    if Path(pattern).is_dir():
        raise InputError(f"{pattern} is a folder. Name a file in it, or use a glob such as *.csv.")
    raise InputError(f"There is no file {pattern}. Check the path.")
