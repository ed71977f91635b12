"""The default narrator: one sentence for a piece, with no model."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import groupby, pairwise
from math import floor, log10

from causal_tasks.narrate.lexicon import reads_as_grammar, stem
from causal_tasks.narrate.maps import Edge, nodes_of
from causal_tasks.narrate.pieces import Piece

# Each subject is singular whatever the node's name is, so that the verb always agrees.
_SUBJECTS = ("a rise in", "an increase in", "growth in")
_VERBS = {
    1: ("raises", "boosts", "increases", "lifts", "pushes up"),
    -1: ("lowers", "reduces", "decreases", "brings down", "pushes down"),
}
_GOES_WITH = ("goes with", "is linked to", "is associated with")
_NO_PROOF = ", which is no proof of a cause"


def tell(pieces: Sequence[Piece]) -> list[str]:
    """A sentence for each piece, worded to follow the one before."""
    names = _written(nodes_of(edge for piece in pieces for edge in piece.edges))
    sentences = []
    for turn, piece in enumerate(pieces):
        before = pieces[turn - 1].edges if turn else ()
        first = piece.edges[0]
        text = _clauses(piece.edges, names, turn)
        if first.kind == "association":
            text += "" if before and before[0].kind == first.kind else _NO_PROOF
        elif any(edge.target == first.source and edge.sign > 0 for edge in before):
            text = f"in turn, {text}" if turn % 2 else text
        elif before and turn % 3 == 1:
            text = f"{'in addition' if set(piece.nodes) & set(nodes_of(before)) else 'meanwhile'}, {text}"
        # A capital can change a name: ß becomes SS.
        capital = text[0].upper() if text[0].upper().lower() == text[0] else text[0]
        sentences.append(f"{capital}{text[1:]}.")
    return sentences


def figure(value: float) -> str:
    """Two decimals, or as many as it takes for a small figure not to read as zero."""
    decimals = max(2, -floor(log10(abs(value)))) if value else 2
    return f"{value:.{decimals}f}".replace("-", "\N{MINUS SIGN}")


def _written(nodes: list[str]) -> dict[str, str]:
    stems = Counter(map(stem, nodes))
    return {node: f"“{node}”" if stems[stem(node)] > 1 or reads_as_grammar(node) else node for node in nodes}


def _clauses(edges: Sequence[Edge], names: dict[str, str], turn: int) -> str:
    first = edges[0]
    if first.source == first.target and first.sign and first.kind == "cause" and first.size is None:
        more = "a further rise in" if first.sign > 0 else "a fall in"
        return f"a rise in {names[first.source]} itself leads to {more} {names[first.source]}"
    plain = all(edge.kind == "cause" and edge.sign and edge.size is None for edge in edges)
    if len({edge.source for edge in edges}) == 1:
        return f"{_subject(first, names, turn)} {_predicates(edges, names, turn, plain)}"
    if plain and len({edge.target for edge in edges}) == 1:
        return _shared_effect(edges, names, turn)
    text = f"{_subject(first, names, turn)} {_predicate(first, names, turn)}"
    relative = False
    for step, (before, edge) in enumerate(pairwise(edges), 1):
        predicate = _predicate(edge, names, turn + step)
        # After a decrease, "which" could mean the node or its fall, and the two give opposite signs.
        relative = plain and not relative and before.target == edge.source and before.sign > 0
        if relative:
            text += f", which in turn {predicate}"
        else:
            joint = ", while" if step == len(edges) - 1 else ";"
            text += f"{joint} {_subject(edge, names, turn + step)} {predicate}"
    return text


def _shared_effect(edges: Sequence[Edge], names: dict[str, str], turn: int) -> str:
    clauses = []
    for step, alike in enumerate(_by_sign(edges)):
        sources = _listed(names[edge.source] for edge in alike)
        if len(alike) == 1:
            clauses.append(f"{_subject(alike[0], names, turn + step)} {_predicate(alike[0], names, turn)}")
        else:
            verb = (("raise", "lower"), ("boost", "reduce"))[turn % 2][alike[0].sign < 0]
            clauses.append(f"increases in {sources} each {verb} {names[alike[0].target]}")
    return ", whereas ".join(clauses)


def _subject(edge: Edge, names: dict[str, str], turn: int) -> str:
    if edge.size is not None or edge.kind == "association":
        return names[edge.source]
    return f"{_SUBJECTS[turn % len(_SUBJECTS)] if edge.sign else 'a change in'} {names[edge.source]}"


def _predicates(edges: Sequence[Edge], names: dict[str, str], turn: int, plain: bool) -> str:
    if all(edge.kind == "association" and edge.sign and not _aside(edge) for edge in edges):
        # "More x, less y and a higher z" reads better than with z in the middle.
        levels = sorted((_level(edge, names) for edge in edges), key=lambda level: level.startswith("a "))
        return f"{_GOES_WITH[turn % len(_GOES_WITH)]} {_listed(levels)}"
    if not plain:
        return _listed(_predicate(edge, names, turn + step) for step, edge in enumerate(edges))
    return " but ".join(
        f"{_verb(alike[0], turn)} {_listed(names[edge.target] for edge in alike)}"
        for alike in _by_sign(edges)
    )


def _predicate(edge: Edge, names: dict[str, str], turn: int) -> str:
    target = names[edge.target]
    if edge.sign == 0:
        return f"has no clear {'effect on' if edge.kind == 'cause' else 'link with'} {target}{_aside(edge)}"
    if edge.kind == "cause":
        size = "" if edge.size is None else f" by {figure(abs(edge.size))} {edge.unit}".rstrip()
        return f"{_verb(edge, turn)} {target}{size}{_aside(edge, with_size=False)}"
    return f"goes with {_level(edge, names)}{_aside(edge)}"


def _level(edge: Edge, names: dict[str, str]) -> str:
    if (target := names[edge.target]).startswith("the "):
        return f"a {'higher' if edge.sign > 0 else 'lower'} {target[4:]}"
    return f"{'more' if edge.sign > 0 else 'less'} {target}"


def _aside(edge: Edge, with_size: bool = True) -> str:
    parts = [f"{figure(edge.size)} {edge.unit}".rstrip()] if with_size and edge.size is not None else []
    if edge.low is not None and edge.high is not None:
        parts.append(f"95% interval {figure(edge.low)} to {figure(edge.high)}")
    return f" ({', '.join(parts)})" if parts else ""


def _verb(edge: Edge, turn: int) -> str:
    verbs = _VERBS[edge.sign]
    return verbs[turn % len(verbs)]


def _by_sign(edges: Sequence[Edge]) -> list[list[Edge]]:
    ordered = sorted(edges, key=lambda edge: edge.sign != edges[0].sign)
    return [list(alike) for _, alike in groupby(ordered, key=lambda edge: edge.sign)]


def _listed(items: Iterable[str]) -> str:
    *most, last = items
    return f"{', '.join(most)} and {last}" if most else last
