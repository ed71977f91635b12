"""A study's result on one snapshot."""

from dataclasses import dataclass, field
from typing import Any

from causal_tasks.errors import InputError, suggest
from causal_tasks.results.discovery import Narratives, Topics
from causal_tasks.results.effect import Effect, Shown
from causal_tasks.results.heterogeneity import EntityStakes
from causal_tasks.results.trend import MapInWords, Point


@dataclass(frozen=True)
class Analysis(Shown):
    """A study's result on one snapshot, with effects ranked by stars at stake.

    `question` says in a sentence what the design answers. `reviews` counts them: total, analysed,
    without_text and other_language. `key` names the inputs, settings and code that made the result.
    `encoded` counts the clauses that this run had to encode.
    """

    study: str
    snapshot: str
    key: str
    version: str
    design: str
    model: str
    question: str
    effects: list[Effect]
    reviews: dict[str, int]
    settings: dict[str, Any]
    notes: list[str] = field(default_factory=list)
    report: str | None = None
    encoded: int = 0
    unit: str = "stars"
    date: str | None = None
    scale: tuple[float, float] = (1.0, 5.0)
    trend: dict[str, list[Point]] = field(default_factory=dict)
    narration: MapInWords | None = None
    topics: Topics | None = None
    narratives: Narratives | None = None
    entities: list[EntityStakes] = field(default_factory=list)

    def effect(self, aspect: str) -> Effect:
        found = {effect.aspect: effect for effect in self.effects}
        if aspect not in found:
            raise InputError(f"This analysis has no aspect '{aspect}'. {suggest(aspect, found)}")
        return found[aspect]

    def __repr__(self) -> str:
        return f"<Analysis of {self.study!r} at snapshot {self.snapshot}: {len(self.effects)} aspects>"
