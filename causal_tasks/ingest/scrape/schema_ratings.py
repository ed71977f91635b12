"""A schema.org review's overall rating, as a cell that states its scale."""

import re

from causal_tasks.ingest.scrape.markup import Item, text_of

# What schema.org assumes where a page does not say.
WORST, BEST = 1.0, 5.0
_OVERALL = re.compile(
    r"(?:(?:overall|total|general|global|summary|average|final|review|star|gesamt)\W*)*"
    r"(?:rating|score|stars|experience|satisfaction|impression|bewertung)?(?:\W+overall)?\W*",
    re.I,
)
_NUMBER = r"[+-]?\d{1,9}(?:[.,]\d+)?"
_STARS = re.compile(rf"({_NUMBER})\s*(?:stars?|%)?(?:\s*(?:/|out of|of)\s*({_NUMBER})(?: stars)?)?", re.I)


def overall_rating(review: Item, ratings: list[Item]) -> str | None:
    """The rating as "4/5", or as "4 (0 to 5)" if the worst is not 1. None if only aspects are rated."""
    rating = _overall([each for each in ratings if text_of(each, "ratingValue", "name", "value")])
    worst = _number(text_of(rating, "worstRating") or text_of(review, "worstRating"))
    parts = _STARS.fullmatch(_stars(review, rating) or "")
    if not parts or worst is None or worst == WORST:
        return parts[0] if parts and parts[2] else out_of_best(review, rating)
    stars, best = _number(parts[1]) or 0.0, _number(parts[2] or _best(review, rating))
    if best is None:
        best = 100.0 if "%" in parts[0] else BEST
    if worst > best:  # School grades, where 1 is the best.
        stars, worst, best = worst + best - stars, best, worst
    return f"{stars:g}/{best:g}" if worst in (WORST, best) else f"{stars:g} ({worst:g} to {best:g})"


def out_of_best(review: Item, rating: Item) -> str | None:
    """Stored ids are made from this, so its form must not change."""
    stars, best = _stars(review, rating), _best(review, rating)
    return f"{stars}/{best}" if stars and best and stars[-1].isdigit() and "/" not in stars else stars


def _stars(review: Item, rating: Item) -> str | None:
    return (
        text_of(rating, "ratingValue") or text_of(review, "ratingValue") or text_of(rating, "name", "value")
    )


def _best(review: Item, rating: Item) -> str | None:
    return text_of(rating, "bestRating") or text_of(review, "bestRating")


def _overall(ratings: list[Item]) -> Item:
    """The one that is called overall, or else the one with no label.

    A name may be a verdict, such as "Excellent", so it marks an aspect only beside another that is named.
    """
    labelled = [(each, _label(each)) for each in ratings]
    called = [each for each, label in labelled if label and _OVERALL.fullmatch(label[:80])]
    plain = [each for each, label in labelled if not label]
    named = [each for each in ratings if not text_of(each, "reviewAspect")]
    return next(iter(called or plain or (named if len(named) == 1 else [])), {})


def _label(rating: Item) -> str | None:
    is_value = not text_of(rating, "ratingValue", "value")  # A bare "4" arrives as a name.
    return None if is_value else text_of(rating, "reviewAspect", "name", "alternateName", "description")


def _number(text: str | None) -> float | None:
    found = re.match(_NUMBER, text or "")
    return float(found[0].replace(",", ".")) if found else None
