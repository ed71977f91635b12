"""Signed maps, and the map of an analysis."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from causal_tasks.results.analysis import Analysis
from causal_tasks.results.effect import Effect

RATING = "the rating"
LEADING_WORDS = 10
WORDS_PER_ASPECT = 2
MAX_WORDS = 5


@dataclass(frozen=True)
class Edge:
    """Sign 0 is a link whose interval, from `low` to `high`, holds zero. `size` is signed, in `unit`."""

    source: str
    target: str
    sign: int
    kind: Literal["cause", "association"] = "cause"
    size: float | None = None
    low: float | None = None
    high: float | None = None
    unit: str = ""


@dataclass(frozen=True)
class SignedMap:
    """An edge that is given twice counts once."""

    edges: tuple[Edge, ...]

    def __post_init__(self) -> None:
        object.__setattr__(self, "edges", tuple(dict.fromkeys(self.edges)))


def nodes_of(edges: Iterable[Edge]) -> list[str]:
    return list(dict.fromkeys(node for edge in edges for node in (edge.source, edge.target)))


def map_of(analysis: Analysis) -> SignedMap:
    """An edge from each estimated aspect to the rating, and edges from the words that predict both.

    An unreliable effect is drawn as an association. So is every edge from a word, because a word only
    reflects whatever confounds the aspect, and its own effect is never estimated.
    """
    effects = [effect for effect in analysis.effects if effect.estimate is not None]
    edges = [_to_rating(effect, analysis.unit) for effect in effects]
    words: dict[str, int] = {}
    links = []
    for effect, edge in zip(effects, edges, strict=True):
        for word, with_aspect, with_rating in _confounders(effect):
            node = f"the word “{word}”"
            if len(words) < MAX_WORDS:
                words.setdefault(node, with_rating)
            if words.get(node) == with_rating:
                links.append(Edge(node, edge.source, with_aspect, "association"))
                links.append(Edge(node, RATING, with_rating, "association"))
    edges.sort(key=lambda edge: (edge.kind != "cause", edge.sign == 0))
    return SignedMap((*edges, *links))


def _to_rating(effect: Effect, unit: str) -> Edge:
    low, high = effect.ci_low, effect.ci_high
    sign = 0 if low is None or high is None else (low > 0) - (high < 0)
    trusted = effect.verdict is not None and effect.verdict.level != "unreliable"
    aspect = effect.aspect.replace("_", " ")
    source = f"mention of {aspect}" if effect.contrast == "mention" else f"praise for {aspect}"
    return Edge(source, RATING, sign, "cause" if trusted else "association", effect.estimate, low, high, unit)


def _confounders(effect: Effect) -> list[tuple[str, int, int]]:
    """The words that weigh most in both the propensity and an outcome model, with their sign in each.

    A masked word such as [name] may stand for several, so it is left out.
    """
    terms = effect.explanation.terms if effect.explanation else {}

    def leading(*heads: str) -> dict[str, float]:
        weights: dict[str, float] = {}
        for head in heads:
            for mark, sign in (("+", 1), ("-", -1)):
                for term in terms.get(head + mark, [])[:LEADING_WORDS]:
                    weights[term.word] = weights.get(term.word, 0) + sign * term.weight
        return weights

    aspect, rating = leading("g"), leading("Q0", "Q1")
    both = [word for word in aspect if aspect[word] * rating.get(word, 0) and "[" not in word]
    both.sort(key=lambda word: -abs(aspect[word] * rating[word]))
    return [
        (word, 1 if aspect[word] > 0 else -1, 1 if rating[word] > 0 else -1)
        for word in both[:WORDS_PER_ASPECT]
    ]
