"""Check that a sentence states exactly the edges of its piece. Wording that cannot be parsed fails."""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import groupby

from causal_tasks.narrate.grammar import Claim, claims_in
from causal_tasks.narrate.maps import Edge
from causal_tasks.narrate.pieces import Piece
from causal_tasks.narrate.tokens import NUMBER, tokenise

MAX_CHARACTERS = 5_000
ROUNDING = 0.1


@dataclass(frozen=True)
class Findings:
    """Each edge counts as right, missing, flipped (the wrong sign) or reversed (the wrong direction).

    `invented` counts links and figures that the piece does not hold, such as an association stated as a
    cause. `unread` counts the passages, between full stops and semicolons, that have no single reading.
    """

    right: int = 0
    missing: int = 0
    flipped: int = 0
    reversed: int = 0
    invented: int = 0
    unread: int = 0

    @property
    def faithful(self) -> bool:
        return not (self.missing or self.flipped or self.reversed or self.invented or self.unread)


def check(text: str, piece: Piece) -> Findings:
    if len(text) > MAX_CHARACTERS:
        return Findings(missing=len(piece.edges), unread=1)
    counts: Counter[str] = Counter()
    claims: set[Claim] = set()
    for stop, tokens in groupby(tokenise(text, piece), key=lambda token: "stop" in token.roles):
        if not stop:
            found = claims_in(list(tokens))
            counts["unread"] += found is None
            claims.update(found or ())
    for edge in piece.edges:
        ends, back = (edge.source, edge.target), (edge.target, edge.source)
        alike = [claim for claim in claims if claim.kind == edge.kind]
        stated = [claim for claim in alike if (claim.source, claim.target) == ends]
        backwards = [claim for claim in alike if (claim.source, claim.target) == back]
        if edge.kind == "association":
            stated, backwards = stated + backwards, []
        if stated:
            counts["right" if all(claim.sign == edge.sign for claim in stated) else "flipped"] += 1
            counts["invented"] += sum(not _holds(each, edge) for claim in stated for each in claim.figures)
        else:
            counts["reversed" if backwards else "missing"] += 1
        claims.difference_update(stated or backwards)
    counts["invented"] += len(claims)
    return Findings(**counts)


def _holds(figure: str, edge: Edge) -> bool:
    numbers = [number.replace("\N{MINUS SIGN}", "-") for number in re.findall(NUMBER, figure)]
    if figure.startswith("95% ") and len(numbers) == 3:
        return _rounds(edge.low, numbers[1]) and _rounds(edge.high, numbers[2])
    # In "lowers it by 0.3" the verb carries the sign.
    unsigned = edge.size is not None and edge.sign and numbers[0][0].isdigit()
    return _rounds(abs(edge.size or 0) if unsigned else edge.size, numbers[0])


def _rounds(value: float | None, written: str) -> bool:
    """Whether `written` is the value rounded. With fewer than two decimals, it must also be within 10%."""
    if value is None:
        return False
    decimals = len(written.partition(".")[2])
    error = abs(float(written) - value)
    return bool(error <= 0.5001 * 10**-decimals and (decimals > 1 or error <= ROUNDING * abs(value)))
