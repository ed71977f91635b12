"""Where a result holds reviewers' words. A field that is added to hold more must be named here.

Both functions take a result, or any part of one, in the plain form that `to_dict` gives.
"""

import re
from collections.abc import Callable
from typing import Any

from pydantic import TypeAdapter

from causal_tasks.results.effect import Effect

Mask = Callable[[str], str]

_WHOLE = ("text", "treated", "control", "word", "leaking_words")
# The rest of these fields is whystars' own wording, or comes from the user's columns.
_LEAKS = re.compile(r"(?<=give it away: )[^.]+|(?<=give the treatment away: )[^.]+")
_WITHIN = {
    "sentence": _LEAKS,
    "reason": _LEAKS,
    "selected": re.compile(r'^"[^"]+"$'),
    "trait": re.compile(r"(?<=^topic: ).+"),
}


def with_names_masked(result: Any, mask: Mask, field: str = "") -> Any:
    if field == "parts":
        return _highlighted(result, mask)
    if isinstance(result, dict):
        return {name: with_names_masked(part, mask, name) for name, part in result.items()}
    if isinstance(result, list | tuple):
        return [with_names_masked(part, mask, field) for part in result]
    if isinstance(result, str) and field in _WITHIN:
        return _WITHIN[field].sub(lambda words: mask(words[0]), result)
    return mask(result) if isinstance(result, str) and field in _WHOLE else result


def _highlighted(parts: list[tuple[str, bool]], mask: Mask) -> list[tuple[str, bool]]:
    """The clause is masked whole, since a title and its name may be in different parts."""
    marked = "|".join(re.escape(part) for part, is_marked in parts if is_marked)
    pieces = re.split(rf"(?<!\[)\b({marked})\b", mask("".join(part for part, _ in parts)))
    return [(piece, place % 2 == 1) for place, piece in enumerate(pieces) if piece]


def without_quotes(effect: dict[str, Any]) -> dict[str, Any]:
    """The effect without quoted text. Single words stay, because they are counted over many reviews."""
    kept = dict(effect, examples=None)
    if opinions := effect.get("opinions"):
        kept["opinions"] = {name: opinion | {"pairs": []} for name, opinion in opinions.items()}
    if explanation := effect.get("explanation"):
        attention = {name: terms for name, terms in explanation["attention"].items() if name != "spans"}
        kept["explanation"] = explanation | {"attention": attention}
    return kept


def as_shown(effect: Effect, mask: Mask, quotes: bool) -> Effect:
    shown = with_names_masked(effect.to_dict(), mask)
    return TypeAdapter(Effect).validate_python(shown if quotes else without_quotes(shown))
