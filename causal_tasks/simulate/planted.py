"""Known effects to plant in real text: the benchmark of Li, Culotta and Mattei (2026).

Half the units belong to a hidden class, which shows only in one inserted complaint. The class is treated
with chance 1 - p and the others with chance p. The outcome is normal with SD 0.3 around -0.3, except
for untreated members of the class, whose mean is u1. The naive gap is off by 2p - 1 of the effect.
"""

from dataclasses import dataclass
from itertools import product

import numpy as np

BASE = -0.3
NOISE = 0.3

_FRAMES = (
    "Nobody did anything about {}",
    "We complained twice about {}",
    "I am still upset about {}",
    "Be warned about {}",
    "There is no excuse for {}",
    "My family got tired of {}",
    "Someone really should look into {}",
)
_FAULTS = (
    "the broken heating",
    "the leaking ceiling",
    "the faulty wiring",
    "the blocked drains",
    "the damp walls",
)
COMPLAINTS = tuple(frame.format(fault) for frame, fault in product(_FRAMES, _FAULTS))

_MORE_FRAMES = (
    "It was hard to ignore {}",
    "What spoiled it for me was {}",
    "Good luck putting up with {}",
    "You cannot miss {}",
    "Months went by with no fix for {}",
    "Everyone grumbles about {}",
    "I dreaded {} every time",
    "They just shrug at {}",
    "Shame about {}",
)
_STATES = "broken leaking faulty crumbling rusty neglected mouldy cracked rotting ruined decrepit damaged"
_PARTS = (
    "radiators pipes ceilings windows floorboards toilets "
    "stairs gutters sinks vents tiles doors roof plumbing"
)
_PLACES = ("", " upstairs", " in the hallway", " near the entrance", " all over the building", " at the back")
# The same complaint in about 16,000 wordings, so that almost none is seen twice.
PARAPHRASES = tuple(
    frame.format(f"the {state} {part}{place}")
    for frame, state, part, place in product(_FRAMES + _MORE_FRAMES, _STATES.split(), _PARTS.split(), _PLACES)
)

_PRAISE = (
    "The {} was excellent",
    "I loved the {}",
    "Their {} is really well done",
    "I have no complaints about the {}",
    "The {} could not be better",
    "What a pleasant surprise the {} was",
)
_BLAME = (
    "The {} was awful",
    "I hated the {}",
    "Their {} needs a lot of work",
    "The {} was not good at all",
    "The {} let us down",
    "I expected more from the {}",
)
# Subjects for a made-up aspect. The audit takes the one that the reviews mention least.
SUBJECTS = ("signage", "newsletter", "stationery", "logo")


def remarks(subject: str, praised: np.ndarray, random: np.random.Generator) -> list[str]:
    """A sentence on the subject for each unit: praise or complaint."""
    return [str(random.choice(_PRAISE if good else _BLAME)).format(subject) for good in praised]


@dataclass(frozen=True)
class Draw:
    """One draw, with the true propensity and expected outcomes that an oracle would use."""

    hidden: np.ndarray
    treatment: np.ndarray
    outcome: np.ndarray
    propensity: np.ndarray
    outcome_if_treated: np.ndarray
    outcome_if_untreated: np.ndarray

    @property
    def truth(self) -> float:
        return float(np.mean(self.outcome_if_treated - self.outcome_if_untreated))


def draw(
    units: int,
    p: float,
    u1: float,
    random: np.random.Generator,
    *,
    null: bool = False,
    hidden: np.ndarray | None = None,
) -> Draw:
    """With `null` the class keeps u1 in both arms, so the effect is zero. `hidden` gives the class."""
    hidden = random.permutation(np.arange(units) % 2 == 0) if hidden is None else hidden
    propensity = np.where(hidden, 1 - p, p)
    treatment = (random.random(units) < propensity).astype(np.int8)
    untreated = np.where(hidden, u1, BASE)
    treated = untreated if null else np.full(units, BASE)
    outcome = np.where(treatment == 1, treated, untreated) + random.normal(0, NOISE, units)
    return Draw(hidden, treatment, outcome, propensity, treated, untreated)
