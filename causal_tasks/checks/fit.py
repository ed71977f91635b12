"""Checks on one fit. Each ends in pass, warn or fail, with a plain sentence."""

from collections.abc import Iterator

from causal_tasks.checks.evidence import Evidence
from causal_tasks.checks.grading import excludes_zero, graded, worded
from causal_tasks.effects import overlap
from causal_tasks.effects.balance import worst_imbalance
from causal_tasks.results.effect import Check

# Each pair is where a check starts to warn, and where it fails.
RELATIVE_OVERLAP = (0.25, 0.15)
EFFECTIVE_SIZE = (50, 15)
IMBALANCE = (0.1, 0.25)
LEAKING_SHARE = (0.05, 0.25)
ROBUSTNESS = (0.03, 0.005)


def overlap_checks(evidence: Evidence) -> list[Check]:
    fit = evidence.fit
    share = overlap.relative_overlap(fit)
    size = min(overlap.effective_size(fit, arm) for arm in (0, 1))
    return [
        worded(
            "overlap",
            graded(share, RELATIVE_OVERLAP),
            f"The two groups overlap {min(share, 1):.0%} as much as in a randomised study.",
            "Few units have a close counterpart, so the figure leans on the model.",
        ),
        worded(
            "effective_sample_size",
            graded(size, EFFECTIVE_SIZE),
            f"After weighting, the smaller group is worth {size:,.0f} units.",
            "A few units carry the result. Add reviews.",
        ),
    ]


def balance(evidence: Evidence) -> Iterator[Check]:
    if (worst := worst_imbalance(evidence.fit, evidence.traits)) is None:
        yield Check("balance", "pass", "There is nothing to balance the groups on.")
        return
    yield worded(
        "balance",
        graded(worst.beyond_noise, IMBALANCE),
        f"After weighting, the groups differ by {worst.after:.2f} standard deviations in {worst.trait}, "
        f"the least balanced trait. They differed by {worst.before:.2f} before.",
        "That is more than chance, so some confounding may remain.",
    )


def leakage(evidence: Evidence) -> Iterator[Check]:
    words, share = evidence.training.leaking_words, evidence.training.leaking_share
    if not words:
        yield Check("leakage", "pass", "No word in the remaining text gives the treatment away.")
        return
    yield worded(
        "leakage",
        graded(share, LEAKING_SHARE),
        f"In {share:.1%} of units, words in the remaining text all but give the treatment away: "
        f"{', '.join(words)}.",
        "If they are about the aspect, add them to its keywords.",
    )


def hidden_confounding(evidence: Evidence) -> Iterator[Check]:
    bounds = evidence.effect.sensitivity
    assert bounds is not None
    span = (
        f"A hidden cause that explained {bounds.strength:.0%} of what is left of both the outcome and the "
        f"treatment could put the effect anywhere from {bounds.low:+z.2f} to {bounds.high:+z.2f}."
    )
    if not excludes_zero(evidence.effect):
        yield Check("hidden_confounding", "pass", f"No effect is claimed. {span}")
        return
    yield worded(
        "hidden_confounding",
        graded(bounds.robustness_value, ROBUSTNESS),
        f"{span} To erase it, one would have to explain {bounds.robustness_value:.1%}.",
        "That takes only a weak one.",
    )
