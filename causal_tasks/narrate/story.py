"""A map narrated in paragraphs, with every sentence traced to its edges."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from typing import Any, Literal

from causal_tasks.narrate.checker import check
from causal_tasks.narrate.maps import Edge, SignedMap, nodes_of
from causal_tasks.narrate.pieces import Piece, split_map
from causal_tasks.narrate.sentences import tell

MIN_SENTENCES, MAX_SENTENCES = 2, 5
Write = Callable[[Sequence[Piece]], list[str]]


@dataclass(frozen=True)
class Sentence:
    """`rejected` is what a model wrote for these edges, if it failed the checker."""

    text: str
    edges: tuple[Edge, ...]
    author: Literal["default", "model"] = "default"
    rejected: str | None = None


@dataclass(frozen=True)
class Narration:
    paragraphs: list[str]
    sentences: list[Sentence]

    @property
    def text(self) -> str:
        return "\n\n".join(self.paragraphs)

    @property
    def replaced(self) -> int:
        return sum(sentence.rejected is not None for sentence in self.sentences)

    @property
    def replaced_share(self) -> float:
        return self.replaced / len(self.sentences) if self.sentences else 0.0

    def to_dict(self) -> dict[str, Any]:
        rates = {"replaced": self.replaced, "replaced_share": self.replaced_share}
        return {"text": self.text, **asdict(self), **rates}


def narrate(signed: SignedMap, write: Write | None = None) -> Narration:
    """`write` gives a sentence for each piece. If one fails the checker, the default sentence is used."""
    pieces = split_map(signed)
    sentences = [Sentence(text, piece.edges) for text, piece in zip(tell(pieces), pieces, strict=True)]
    if write and pieces:
        sentences = [_chosen(*pair) for pair in zip(write(pieces), sentences, strict=True)]
    return Narration(_paragraphs(sentences), sentences)


def _chosen(written: str, default: Sentence) -> Sentence:
    if not check(written, Piece(default.edges)).faithful:
        return Sentence(default.text, default.edges, rejected=written)
    return Sentence(" ".join(written.split()).rstrip(".;,") + ".", default.edges, "model")


def _paragraphs(sentences: list[Sentence]) -> list[str]:
    """A paragraph ends where causes give way to associations, the subject changes, or it has grown long."""
    paragraphs: list[list[Sentence]] = []
    for sentence in sentences:
        if paragraphs and _continues(paragraphs[-1], sentence):
            paragraphs[-1].append(sentence)
        else:
            paragraphs.append([sentence])
    return [" ".join(sentence.text for sentence in paragraph) for paragraph in paragraphs]


def _continues(paragraph: list[Sentence], sentence: Sentence) -> bool:
    if len(paragraph) >= MAX_SENTENCES or paragraph[-1].edges[0].kind != sentence.edges[0].kind:
        return False
    known = set(nodes_of(edge for each in paragraph for edge in each.edges))
    return len(paragraph) < MIN_SENTENCES or not known.isdisjoint(nodes_of(sentence.edges))
