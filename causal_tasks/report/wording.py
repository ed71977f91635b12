"""How numbers and names read, the same on the page and in the terminal."""

import unicodedata

MISSING = "-"
MAX_LISTED = 4
MAX_NAME_LENGTH = 40

# Controls, line and paragraph separators, and the halves of a surrogate pair.
_UNPRINTABLE = {"Cc", "Zl", "Zp", "Cs"}
# These reverse the direction of whatever follows them, the numbers on the same line included.
_DIRECTION_MARKS = {"LRE", "RLE", "LRO", "RLO", "PDF", "LRI", "RLI", "FSI", "PDI"}


def signed(value: float | None) -> str:
    """Two decimals with a sign, and no sign on what rounds to zero."""
    if value is None:
        return MISSING
    return f"{value:+.2f}" if round(value, 2) else "0.00"


def interval(low: float | None, high: float | None) -> str:
    return MISSING if low is None or high is None else f"{signed(low)} to {signed(high)}"


def figure(value: float | None) -> str:
    """A count in full, anything else to three significant digits."""
    if value is None:
        return MISSING
    return f"{value:,.0f}" if value == int(value) or abs(value) >= 100 else f"{value:.3g}"


def amount(value: float | None) -> str:
    """The absolute value to two decimals, or "under 0.01" where that would show as zero."""
    if value is None:
        return MISSING
    return f"{abs(value):.2f}" if round(value, 2) else "under 0.01"


def percent(share: float) -> str:
    return "under 1%" if 0 < share < 0.005 else f"{share:.0%}"


def clipped(text: str, length: int = MAX_NAME_LENGTH) -> str:
    return text if len(text) <= length else text[: length - 3] + "..."


def listed(names: list[str]) -> str:
    """The first few, and how many more."""
    more = len(names) - MAX_LISTED
    return ", ".join(map(clipped, names[:MAX_LISTED])) + (f" and {more} more" if more > 0 else "")


def label(key: str) -> str:
    """`without_text` as `Without text`."""
    return key[:1].upper() + key[1:].replace("_", " ")


def printable(text: str) -> str:
    """One line that cannot move a terminal's cursor or change its colours."""
    return "".join(" " if _is_control(char) else char for char in text)


def _is_control(char: str) -> bool:
    return unicodedata.category(char) in _UNPRINTABLE or unicodedata.bidirectional(char) in _DIRECTION_MARKS
