"""The causal model behind simulated schools: traits move aspects, and both move ratings.

Aspects are independent given the traits, so adjusting for the traits identifies every effect.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from causal_tasks.errors import InputError, suggest

LOWEST, HIGHEST = 1, 5
_MIDDLE_RATING = 3.1
_NOISE_STARS = 0.75

# Each trait is good in half of the units, and then adds this many stars.
TRAITS = {"buildings": 0.7, "teachers": 0.7}


@dataclass(frozen=True)
class Mechanism:
    """An aspect is good (or, for bullying, present) with chance `base` plus a lift for each good trait."""

    effect: float
    base: float
    lifts: tuple[float, float]


# The aspects with the smallest effects depend most on the traits, which reverses the naive ranking.
MECHANISMS = {
    "bullying": Mechanism(effect=-0.35, base=0.50, lifts=(-0.10, -0.28)),
    "administration": Mechanism(effect=0.45, base=0.38, lifts=(0.04, 0.20)),
    "academic performance": Mechanism(effect=0.30, base=0.35, lifts=(0.22, 0.08)),
    "extracurricular": Mechanism(effect=0.0, base=0.14, lifts=(0.48, 0.24)),
    "curriculum": Mechanism(effect=0.15, base=0.14, lifts=(0.24, 0.48)),
}


def chosen_effects(overrides: Mapping[str, float]) -> dict[str, float]:
    for name, effect in overrides.items():
        if name not in MECHANISMS:
            raise InputError(f"The simulator has no aspect '{name}'. {suggest(name, MECHANISMS)}")
        if not math.isfinite(effect):
            raise InputError(f"The effect of {name} is {effect}. Give a number of stars.")
    return {name: overrides.get(name, mechanism.effect) for name, mechanism in MECHANISMS.items()}


def draw_states(units: int, rng: np.random.Generator) -> pd.DataFrame:
    """A true or false column for each trait and each aspect."""
    traits = rng.random((units, len(TRAITS))) < 0.5
    states = pd.DataFrame(traits, columns=list(TRAITS))
    for name, mechanism in MECHANISMS.items():
        states[name] = rng.random(units) < mechanism.base + traits @ np.array(mechanism.lifts)
    return states


def expected_ratings(states: pd.DataFrame, shifts: np.ndarray, effects: Mapping[str, float]) -> np.ndarray:
    stars = {**TRAITS, **effects}
    centred = states[list(stars)].to_numpy(float) - 0.5
    return np.clip(_MIDDLE_RATING + shifts + centred @ np.array(list(stars.values())), LOWEST, HIGHEST)


def true_effects(states: pd.DataFrame, shifts: np.ndarray, effects: Mapping[str, float]) -> dict[str, float]:
    """The mean gap between potential outcomes: `effects` itself, unless they push ratings off the scale."""
    truth = {}
    for name in effects:
        treated, control = (expected_ratings(states.assign(**{name: on}), shifts, effects) for on in (1, 0))
        truth[name] = round(float(np.mean(treated - control)), 10)
    return truth


def draw_ratings(expected: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Whole stars with exactly the expected mean: noise narrows near the ends, and rounding is random."""
    room = np.minimum(_NOISE_STARS, np.minimum(expected - LOWEST, HIGHEST - expected))
    noisy = expected + room * rng.uniform(-1, 1, len(expected))
    return np.floor(noisy + rng.random(len(expected))).astype(np.int64)
