"""What to do about the effects. The page, the terminal and the notebook all take their advice from here."""

from collections.abc import Iterable

from causal_tasks.report.wording import amount, listed
from causal_tasks.results.analysis import Analysis
from causal_tasks.results.effect import Effect
from causal_tasks.results.heterogeneity import EntityStakes, Stake

VERDICTS = {
    "solid": "The effect is clear, and passed every check that was run.",
    "tentative": "The effect is clear, but a check raised a warning, so take its size with care.",
    "unclear": "These reviews cannot tell the effect from none.",
    "unreliable": "A check failed. Do not act on the figure.",
}


def level(effect: Effect) -> str | None:
    return effect.verdict.level if effect.verdict else None


def trusted(effect: Effect) -> bool:
    return level(effect) in ("solid", "tentative")


def cost(effect: Effect) -> float:
    """What a complaint, or a mention, takes off a rating. It is negative if the rating gains."""
    return (effect.estimate or 0.0) * (1 if effect.contrast == "polarity" else -1)


def to_fix(effects: Iterable[Effect]) -> list[Effect]:
    """The trusted effects that cost stars, with the most to gain first."""
    found = (each for each in effects if trusted(each) and cost(each) > 0 and (each.stars_at_stake or 0) > 0)
    return sorted(found, key=lambda effect: -(effect.stars_at_stake or 0))


def to_keep(effects: Iterable[Effect]) -> list[Effect]:
    """The trusted mentions that raise the rating."""
    return [each for each in effects if trusted(each) and each.contrast == "mention" and cost(each) < 0]


def gain_range(effect: Effect) -> tuple[float, float] | None:
    """The 95% interval of the stars at stake, taking the share affected as known."""
    name, sign = ("atc", 1) if effect.contrast == "polarity" else ("att", -1)
    among = effect.estimators.get(name)
    if not among or among.ci_low is None or among.ci_high is None or effect.affected is None:
        return None
    low, high = sorted(sign * effect.affected * end for end in (among.ci_low, among.ci_high))
    return low, high


def gainers(analysis: Analysis) -> list[tuple[EntityStakes, list[Stake]]]:
    """Each entity with its two largest gains among the aspects to fix, the largest first."""
    names = {effect.aspect for effect in to_fix(analysis.effects)}
    found = (
        (entity, [each for each in entity.aspects if each.aspect in names and each.stars_at_stake > 0][:2])
        for entity in analysis.entities
    )
    return sorted((pair for pair in found if pair[1]), key=lambda pair: -pair[1][0].stars_at_stake)


def headline(effects: list[Effect]) -> str:
    if not (found := to_fix(effects)):
        return "Nothing to fix stands out: no aspect is shown to lower the rating."
    first = found[0]
    return (
        f"Fix first: {first.aspect}. The average rating could gain {amount(first.stars_at_stake)}. "
        f"The evidence is {level(first)}."
    )


def the_rest(effects: list[Effect]) -> dict[str, str]:
    """Every aspect but the first to fix, named under what to do about it."""
    groups = {
        "Fix next": to_fix(effects)[1:],
        "Keep up": to_keep(effects),
        "No clear effect": [each for each in effects if level(each) == "unclear"],
        "Failed a check": [each for each in effects if level(each) == "unreliable"],
    }
    return {title: listed([each.aspect for each in group]) for title, group in groups.items() if group}
