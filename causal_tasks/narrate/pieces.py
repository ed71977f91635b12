"""A map split into pieces that each fit one sentence, and the line that a language model reads."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from causal_tasks.narrate.maps import Edge, SignedMap, nodes_of

MAX_EDGES = 3
# Each step of the walk looks at no more than this many neighbours, so a hub costs no more than a leaf.
_LOOK = 8
_TAGS = {1: "<POS>", -1: "<NEG>", 0: "<UNCLEAR>"}
_Waiting = dict[tuple[str, str], list[Edge]]


@dataclass(frozen=True)
class Piece:
    """A shared cause, a shared effect or a chain: acyclic, with two to four nodes and one kind of edge.

    A self-loop fits no acyclic piece, and is a piece of its own.
    """

    edges: tuple[Edge, ...]

    @property
    def nodes(self) -> list[str]:
        return nodes_of(self.edges)


def split_map(signed: SignedMap) -> list[Piece]:
    """Every edge in exactly one piece. Where it can, a piece starts from a node of the one before."""
    leaving: _Waiting = defaultdict(list)
    entering: _Waiting = defaultdict(list)
    for edge in reversed(signed.edges):
        leaving[edge.kind, edge.source].append(edge)
        entering[edge.kind, edge.target].append(edge)
    used: set[Edge] = set()
    pieces = []
    for first in signed.edges:
        seed = None if first in used else first
        while seed:
            shapes = (
                _fan(seed, _next(leaving[seed.kind, seed.source], used)),
                _fan(seed, _next(entering[seed.kind, seed.target], used)),
                _chain(seed, leaving, used),
            )
            # A confounder's two associations, with the aspect and with the rating, share one sentence.
            longest = max(shapes, key=len) if seed.kind == "cause" else shapes[0]
            piece = Piece(tuple(longest))
            pieces.append(piece)
            used.update(piece.edges)
            onward = (
                edge for each in piece.edges[::-1] for edge in _next(leaving[each.kind, each.target], used)
            )
            seed = next(onward, None)
    return pieces


def linearise(piece: Piece, tags: bool = True) -> str:
    """`<S> <H> cause <POS> <T> effect | ... <E>`. Without tags, a neutral connector hides the sign."""

    def connector(edge: Edge) -> str:
        if edge.kind == "association":
            return f"<WITH> {_TAGS[edge.sign]}" if tags else "<WITH>"
        return _TAGS[edge.sign] if tags else "<CAUSES>"

    links = (f"<H> {edge.source} {connector(edge)} <T> {edge.target}" for edge in piece.edges)
    return f"<S> {' | '.join(links)} <E>"


def _next(stack: list[Edge], used: set[Edge]) -> list[Edge]:
    while stack and stack[-1] in used:
        stack.pop()
    return [edge for edge in stack[: -_LOOK - 1 : -1] if edge not in used]


def _fan(seed: Edge, others: Iterable[Edge]) -> list[Edge]:
    edges = [seed]
    for edge in others:
        if _fits(edges, edge):
            edges.append(edge)
    return edges


def _chain(seed: Edge, leaving: _Waiting, used: set[Edge]) -> list[Edge]:
    edges = [seed]
    while len(edges) < MAX_EDGES:
        onward = (edge for edge in _next(leaving[seed.kind, edges[-1].target], used) if _fits(edges, edge))
        if (edge := next(onward, None)) is None:
            break
        edges.append(edge)
    return edges


def _fits(edges: list[Edge], edge: Edge) -> bool:
    """Each edge brings one new node, so a piece is a tree."""
    return len(edges) < MAX_EDGES and len(nodes_of([*edges, edge])) == len(edges) + 2
