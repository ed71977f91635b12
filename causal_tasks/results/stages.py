"""What the stages that are not part of an effect say of their work."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Clauses:
    """`sentences` counts the distinct clauses, and `rules` names the code that cut them."""

    reviews: dict[str, int]
    sentences: int
    entities: int
    dated: int
    rules: str


@dataclass(frozen=True)
class Encoded:
    """`space` is the cache that holds the vectors, and `encoded` counts those that were new."""

    encoder: str = ""
    space: str = ""
    revision: str = ""
    encoded: int = 0


@dataclass(frozen=True)
class Labels:
    aspects: list[str]
    mentions: list[int]


@dataclass(frozen=True)
class Training:
    """How a fit went. `alphas` pairs each that was tried with its held-out loss.

    `borrowed` is None unless the model can score new text. It then gives the store's key of each file for
    that which another artifact holds.
    """

    temperature: float = 1.0
    curves: dict[str, list[float]] = field(default_factory=dict)
    alpha: float | None = None
    alphas: list[tuple[float, float]] = field(default_factory=list)
    leaking_words: list[str] = field(default_factory=list)
    leaking_share: float = 0.0
    borrowed: dict[str, str] | None = None


@dataclass(frozen=True)
class Plan:
    """What Airflow maps its tasks over. `done` means that this result is already published."""

    done: bool
    aspects: list[str]
    shards: list[str]
    folds: list[dict[str, str]]
