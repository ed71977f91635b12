"""What one response says, however it is marked up."""

import re
from collections.abc import Sized
from dataclasses import dataclass, field
from typing import Any

from causal_tasks.errors import InputError

ROLES = ("id", "entity", "rating", "title", "text", "date", "author")
MAX_DEPTH = 200
MAX_REVIEWS = 10_000
WHOLE_LISTING = ""
# A review's first `reviewRating` out of its best, where `rating` differs. Stored ids are made from it.
FIRST_RATING = "@first rating"

Review = dict[str, str | None]


@dataclass(frozen=True)
class Page:
    """`stated` has the number of reviews that the page claims for each entity, or for `WHOLE_LISTING`.

    `more` is whether it says that further reviews follow, with or without a link to them.
    """

    reviews: list[Review]
    stated: dict[str, int] = field(default_factory=dict)
    next: str | None = None
    more: bool = False


def cell(value: Any) -> str | None:
    """A single value as text, and None for a blank or a structure."""
    if not isinstance(value, str | int | float):
        return None
    return str(value).encode(errors="replace").decode().strip() or None


def stated_count(text: str | None, of: str = WHOLE_LISTING) -> dict[str, int]:
    """The largest whole number, as in "1-20 of 13,582 reviews"."""
    text = re.sub(r"(?<=\d)[,.'\s](?=\d{3}\b)", "", (text or "")[:200])
    numbers = re.findall(r"(?<![\d.,])(\d{1,12})(?:\.0)?(?![.,]?\d)", text)
    return {of: max(map(int, numbers))} if numbers else {}


def refuse_too_many(reviews: Sized) -> None:
    if len(reviews) > MAX_REVIEWS:
        raise InputError(f"It has over {MAX_REVIEWS:,} reviews. Ask the site for smaller pages.")
