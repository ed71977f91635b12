"""The study's settings for the quality gate."""

from typing import Any, Literal

from pydantic import field_validator

from causal_tasks.study.section import Names, Section

Waivable = Literal[
    "language",
    "volume",
    "lost_newest",
    "rating_mix",
    "lost_ratings",
    "scale",
    "text_length",
    "new_language",
    "copies",
]


class Quality(Section):
    """Each of `expectations` is a Great Expectations `type` with its arguments.

    `release` names bursts of near-copies that count as reviews after all.
    """

    expectations: tuple[dict[str, Any], ...] = ()
    skip: tuple[Waivable, ...] = ()
    release: Names = ()

    @field_validator("expectations")
    @classmethod
    def _typed(cls, given: tuple[dict[str, Any], ...]) -> tuple[dict[str, Any], ...]:
        if not all(isinstance(each.get("type"), str) for each in given):
            raise ValueError("each needs a `type`, such as expect_column_values_to_not_be_null")
        return given
