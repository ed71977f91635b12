"""School reviews whose aspects are confounded, and whose true effects are known."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date
from typing import Literal

import numpy as np
import pandas as pd

from causal_tasks.errors import InputError, suggest
from causal_tasks.simulate import phrases, truth
from causal_tasks.simulate.phrases import NEGATIVE, NEUTRAL, NO_CLAUSE, POSITIVE, Script, pick
from causal_tasks.simulate.truth import MECHANISMS, TRAITS

Level = Literal["entity", "review"]

MAX_REVIEWS = 2_000_000
_STATES = ("California", "Florida", "Illinois", "New York", "Ohio", "Texas")
_SCHOOL_TYPES = ("public", "public", "public", "charter", "private")
_POLAR = tuple(name for name in MECHANISMS if name != "bullying")
_TOPICS = (*TRAITS, *_POLAR, "bullying", "parent", "pupil")

_SCHOOL_SHIFT_STARS = 0.2
_SCHOOLS_MENTIONING = 0.8
_REVIEWS_MENTIONING = 0.5
_PUPIL_SHARE = 0.15
_INTRODUCED_SHARE = 0.4


@dataclass(frozen=True)
class Simulation:
    """Reviews, and the answers that an analysis of them should reach.

    reviews: review_id, entity, date, rating, text, state, school_type.
    truth: each aspect's average effect in stars, with the other aspects held fixed.
    states: a row for each unit, with its entity (and review_id, if units are reviews) and a true or false
        column for each trait and aspect. True is good, except that for bullying it is present.
    labels: a row for each review, with its review_id and what it says of each aspect: positive, negative,
        mentioned or absent.
    """

    reviews: pd.DataFrame
    truth: dict[str, float]
    states: pd.DataFrame
    labels: pd.DataFrame


def simulate_schools(
    schools: int = 1500,
    *,
    seed: int = 0,
    level: Level = "entity",
    effects: Mapping[str, float] | None = None,
    reviews_per_school: int | tuple[int, int] = (7, 14),
    start: date = date(2024, 1, 1),
    days: int = 730,
) -> Simulation:
    """Reviews for the design named by `level`: traits and aspects belong to each school, or to each review.

    `effects` replaces true effects by aspect name. `reviews_per_school` is a number or an inclusive range.
    Dates are spread evenly over `days` from `start`; dates, states and school types have no effect.
    """
    fewest, most = np.broadcast_to(reviews_per_school, 2).tolist()
    _check(schools, level, fewest, most, days)
    stars = truth.chosen_effects(effects or {})
    rng = np.random.default_rng(seed)

    school = np.repeat(np.arange(schools), rng.integers(fewest, most + 1, schools))
    ids = np.array([f"r{seed}-{number:07d}" for number in range(len(school))], dtype=object)
    names = _school_names(schools, rng)
    shifts = rng.uniform(-_SCHOOL_SHIFT_STARS, _SCHOOL_SHIFT_STARS, schools)
    if level == "entity":
        unit, keys = school, {"entity": names}
    else:
        unit, keys = np.arange(len(school)), {"review_id": ids, "entity": names[school]}
        shifts = shifts[school]
    states = truth.draw_states(len(shifts), rng)
    review_states = states.iloc[unit]

    mentions, trait_clauses, introduced = (_short_reviews if level == "entity" else _standalone_reviews)(
        school, rng
    )
    mentions["bullying"] &= review_states["bullying"].to_numpy()
    plan = _plan(review_states, mentions, trait_clauses, introduced, rng)
    reviews = pd.DataFrame(
        {
            "review_id": ids,
            "entity": names[school],
            "date": pd.Timestamp(start) + pd.to_timedelta(rng.integers(days, size=len(school)), unit="D"),
            "rating": truth.draw_ratings(truth.expected_ratings(states, shifts, stars)[unit], rng),
            "text": phrases.write_reviews(plan, rng),
            "state": pick(_STATES, schools, rng)[school],
            "school_type": pick(_SCHOOL_TYPES, schools, rng)[school],
        }
    )
    return Simulation(
        reviews=reviews,
        truth=truth.true_effects(states, shifts, stars),
        states=pd.DataFrame(keys).join(states),
        labels=pd.DataFrame({"review_id": ids, **_labels(review_states, mentions)}),
    )


def _check(schools: int, level: str, fewest: int, most: int, days: int) -> None:
    if level not in ("entity", "review"):
        raise InputError(f"There is no level '{level}'. {suggest(level, ('entity', 'review'))}")
    for name, count in {"schools": schools, "reviews_per_school": fewest, "days": days}.items():
        if count < 1:
            raise InputError(f"{name} is {count}. Give 1 or more.")
    if most < fewest:
        raise InputError(f"reviews_per_school runs from {fewest} down to {most}. Put the smaller first.")
    if schools * most > MAX_REVIEWS:
        raise InputError(f"That is up to {schools * most:,} reviews, over {MAX_REVIEWS:,}. Ask for fewer.")


def _school_names(schools: int, rng: np.random.Generator) -> np.ndarray:
    names = rng.permutation(phrases.load_bank().names).tolist()
    places = (divmod(number, len(names)) for number in range(schools))
    return np.array([f"{names[place]} {lap + 1}" if lap else names[place] for lap, place in places], object)


# For each review: whether it would mention each aspect, its number of clauses on traits, and whether its
# writer introduces themselves. These are drawn independently of the traits and aspects.
_Outline = tuple[dict[str, np.ndarray], np.ndarray, np.ndarray]


def _short_reviews(school: np.ndarray, rng: np.random.Generator) -> _Outline:
    """Short reviews that describe a school between them: one or two take up each aspect."""
    schools, reviews = school[-1] + 1, len(school)
    mentions = {}
    for name in MECHANISMS:
        raised = rng.random(schools) < (_SCHOOLS_MENTIONING if name in _POLAR else 1)
        turn = pd.Series(rng.random(reviews)).groupby(school).rank(method="first").to_numpy()
        mentions[name] = turn <= (raised * rng.integers(1, 3, schools))[school]
    spare = np.maximum(1, rng.integers(2, 5, reviews) - sum(mentions[name] for name in _POLAR))
    introduced = (rng.random(reviews) < _INTRODUCED_SHARE) & (spare > 1)
    return mentions, spare - introduced, introduced


def _standalone_reviews(school: np.ndarray, rng: np.random.Generator) -> _Outline:
    """Reviews that stand alone. Each shows every trait twice, so that losing one clause hides none."""
    reviews = len(school)
    mentions = {
        name: rng.random(reviews) < (_REVIEWS_MENTIONING if name in _POLAR else 1) for name in MECHANISMS
    }
    return mentions, np.full(reviews, 2 * len(TRAITS)), rng.random(reviews) < _INTRODUCED_SHARE


def _plan(
    states: pd.DataFrame,
    mentions: dict[str, np.ndarray],
    trait_clauses: np.ndarray,
    introduced: np.ndarray,
    rng: np.random.Generator,
) -> Script:
    reviews, children = len(states), phrases.load_bank().children
    pupil = rng.random(reviews) < _PUPIL_SHARE
    voice = np.where(pupil, _TOPICS.index("pupil"), _TOPICS.index("parent"))
    turns = np.arange(trait_clauses.max())
    traits = (rng.integers(len(TRAITS), size=(reviews, 1)) + turns) % len(TRAITS)
    background = np.column_stack(
        [np.where(introduced, voice, NO_CLAUSE), np.where(turns < trait_clauses[:, None], traits, NO_CLAUSE)]
    )
    # Bullying takes another clause's place. Were it added, long reviews would have low ratings.
    replaced = np.argmax(np.where(background == NO_CLAUSE, -1, rng.random(background.shape)), axis=1)
    background[mentions["bullying"], replaced[mentions["bullying"]]] = _TOPICS.index("bullying")
    aspects = [np.where(mentions[name], _TOPICS.index(name), NO_CLAUSE) for name in _POLAR]
    topics = np.column_stack([background, *aspects])

    order = rng.random(topics.shape)
    order[:, 0] = -1  # an introduction comes first
    order[topics == NO_CLAUSE] = np.inf
    topics = np.take_along_axis(topics, order.argsort(axis=1), axis=1)

    tones = np.where(topics == _TOPICS.index("bullying"), NEGATIVE, NEUTRAL)
    for name in (*TRAITS, *_POLAR):
        tones += (topics == _TOPICS.index(name)) * np.where(states[[name]], POSITIVE, NEGATIVE)
    child = np.where(pupil, pick(children["pupil"], reviews, rng), pick(children["parent"], reviews, rng))
    return Script(_TOPICS, topics, tones, child)


def _labels(states: pd.DataFrame, mentions: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    labels = {}
    for name, mentioned in mentions.items():
        said = np.where(states[name], "positive", "negative") if name in _POLAR else "mentioned"
        labels[name] = np.where(mentioned, said, "absent")
    return labels
