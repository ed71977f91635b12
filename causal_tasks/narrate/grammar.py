"""Every way to read a row of tokens as causal claims.

Each rule takes a position and yields (what it read, the next position), once for each way to read on.
A claim's sign is the product of the signs on its cause, its verb and its effect: "less rain lowers
yield" says that rain raises yield.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from causal_tasks.narrate.tokens import Token

MAX_TOKENS = 60
MAX_STEPS = 20_000


@dataclass(frozen=True)
class Claim:
    source: str
    target: str
    sign: int
    kind: str
    figures: tuple[str, ...] = ()


@dataclass(frozen=True)
class _Term:
    """A node, and the way it is said to move: 1, -1, or 0 if the text does not say."""

    node: str
    way: int
    figures: tuple[str, ...] = ()


_Terms = list[_Term]
_Read = Iterator[tuple[list[Claim], int]]


class _TooAmbiguousError(Exception):
    pass


def claims_in(tokens: list[Token]) -> list[Claim] | None:
    """None unless all the tokens can be read, and every reading makes the same claims."""
    if len(tokens) > MAX_TOKENS:
        return None
    try:
        readings = {frozenset(claims) for claims, end in _Reader(tokens).clauses(0) if end == len(tokens)}
    except _TooAmbiguousError:
        return None
    return list(readings.pop()) if len(readings) == 1 else None


def _links(causes: _Terms, effects: _Terms, sign: int = 1, kind: str = "cause") -> list[Claim]:
    return [
        Claim(a.node, b.node, sign * (a.way or 1) * (b.way or 1), kind, a.figures + b.figures)
        for a in causes
        for b in effects
    ]


def _directed(terms: _Terms) -> bool:
    return all(term.way for term in terms)


class _Reader:
    def __init__(self, tokens: list[Token]) -> None:
        self.tokens, self.steps = tokens, 0

    def sign(self, at: int, role: str) -> int:
        """The sign that the token carries in that role, or 0 if it cannot take the role."""
        self.steps += 1
        if self.steps > MAX_STEPS:
            raise _TooAmbiguousError
        return self.tokens[at].roles.get(role, 0) if at < len(self.tokens) else 0

    def past(self, at: int, *roles: str) -> int:
        while any(self.sign(at, role) for role in roles):
            at += 1
        return at

    def clauses(self, at: int) -> _Read:
        for claims, end in self.clause(self.past(at, "comma")):
            yield claims, self.past(end, "comma")
            if (after := self.past(end, "comma", "and", "but")) > end:
                yield from ((claims + more, last) for more, last in self.clauses(after))

    def clause(self, at: int) -> _Read:
        for subjects, end in self.terms(at):
            yield from self.predicates(subjects, end)
            # "The more rain, the higher the yield."
            after = self.past(end, "comma")
            if self.sign(at, "the_more") and self.sign(after, "the_more"):
                yield from ((_links(subjects, effects), last) for effects, last in self.terms(after))
        # "When rain rises, yield rises", and "Yield rises when rain rises."
        if self.sign(at, "when"):
            for causes, end in self.movements(at + 1):
                for effects, last in self.movements(self.past(end, "comma")):
                    yield _links(causes, effects), last
        for effects, end in self.movements(at):
            if self.sign(end, "when"):
                yield from ((_links(causes, effects), last) for causes, last in self.movements(end + 1))

    def predicates(self, subjects: _Terms, at: int) -> _Read:
        for claims, moved, end in self.predicate(subjects, at):
            yield claims, end
            after = self.past(end, "comma", "and", "but")
            if after > end:
                yield from ((claims + more, last) for more, last in self.predicates(subjects, after))
            if moved and self.sign(after, "which"):
                yield from ((claims + more, last) for more, last in self.predicates(moved, after + 1))

    def predicate(self, subjects: _Terms, at: int) -> Iterator[tuple[list[Claim], _Terms, int]]:
        """Yields the claims, the nodes that a following "which" would clearly refer to, and the position."""
        for others, end in self.terms(at + 1):
            bare = not any(other.way for other in others)
            if bare and (sign := self.sign(at, "ongoing" if self.sign(at - 1, "while") else "verb")):
                yield _links(subjects, others, sign), others if sign > 0 and len(others) == 1 else [], end
            if sign := self.sign(at, "passive"):
                yield _links(others, subjects, sign), [], end
            if self.sign(at, "leads") and _directed(others):
                yield _links(subjects, others), others if len(others) == 1 else [], end
            if self.sign(at, "follows") and _directed(subjects):
                yield _links(others, subjects), [], end
            if sign := self.sign(at, "associated") or (_directed(others) and self.sign(at, "goes_with")):
                yield _links(subjects, others, sign, "association"), [], end
            for role, kind in (("no_effect", "cause"), ("no_link", "association")):
                if self.sign(at, role):
                    yield _links(subjects, others, 0, kind), [], end
        # "Rain causes yield to rise."
        if self.sign(at, "leads"):
            yield from ((_links(subjects, effects), [], end) for effects, end in self.movements(at + 1))

    def movements(self, at: int) -> Iterator[tuple[_Terms, int]]:
        for terms, end in self.terms(at):
            verb = self.past(end, "to")
            if (way := self.sign(verb, "moves")) and not any(term.way for term in terms):
                figures, end = self.figures(verb + 1)
                moved = [replace(term, way=way, figures=term.figures + figures) for term in terms]
                yield moved, end
                if (after := self.past(end, "comma", "and", "but")) > end:
                    yield from ((moved + more, last) for more, last in self.movements(after))

    def terms(self, at: int, way: int = 0) -> Iterator[tuple[_Terms, int]]:
        """A list of nodes. In "more rain and sun", the modifier reaches both."""
        if own := self.sign(at, "modifier"):
            way, at = own, at + 1
        if self.sign(at, "node"):
            figures, end = self.figures(at + 1)
            term = _Term(self.tokens[at].text, way, figures)
            yield [term], end
            if (after := self.past(end, "comma", "and")) > end:
                yield from (([term, *more], last) for more, last in self.terms(after, way))

    def figures(self, at: int) -> tuple[tuple[str, ...], int]:
        found = []
        for role in ("size", "interval"):
            if self.sign(after := self.past(at, "comma"), role):
                found.append(self.tokens[after].text)
                at = after + 1
        return tuple(found), at
