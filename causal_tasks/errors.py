"""The failures that are the user's to read."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """Bad input. The message names the cause and the remedy; the command line exits 2."""


class GateFailed(InputError):
    """A snapshot did not pass the quality gate."""


class Damaged(InputError):
    """A file in the home is not what was written there. The message names the file and the remedy."""


class NotEstimable(Exception):
    """One aspect cannot be estimated. The message becomes its reason, and the others carry on."""


def suggest(given: str, allowed: Iterable[str]) -> str:
    """A sentence that offers the nearest allowed name, or else lists them all."""
    names = [str(name) for name in allowed]
    if close := get_close_matches(given, names, n=1):
        return f"Did you mean '{close[0]}'?"
    return f"Use one of: {', '.join(names)}."
