"""The reviews among a page's schema.org items."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from lxml.html import HtmlElement

from causal_tasks.ingest.scrape.markup import json_ld, microdata, term
from causal_tasks.ingest.scrape.page import WHOLE_LISTING, Page, Review, cell, refuse_too_many, stated_count

Item = dict[str, Any]

REVIEW_TYPES = {"Review", "UserReview", "CriticReview", "EmployerReview", "Recommendation"}
REVIEW_KEYS = ("review", "reviews")


def marked_up(root: HtmlElement, fields: Sequence[str]) -> Page:
    """A page may give its reviews in two syntaxes, so only the one with more rated reviews is read."""
    pages = [_read(items, fields) for items in (json_ld(root), microdata(root))]
    best = max(pages, key=lambda page: (sum(bool(r["rating"]) for r in page.reviews), len(page.reviews)))
    return Page(best.reviews, best.stated or pages[0].stated or pages[1].stated)


def _read(items: list[Any], fields: Sequence[str]) -> Page:
    found = list(_items(items, "", {}))
    named: dict[str, Item] = {}
    for item, _, _ in found:
        if name := cell(item.get("id")):
            named.setdefault(name, {}).update(item)

    def whole(value: Any) -> Item:
        """The item that a value is, or refers to."""
        value = _first(value)
        if isinstance(value, dict):
            return named.get(cell(value.get("id")) or "", {}) | value
        return named.get(cell(value) or "", {"name": value})

    rated = [whole(item) for item, _, _ in found if "aggregateRating" in item]
    reviews: dict[Any, Review] = {}
    for place, (given, key, parent) in enumerate(found):
        if key not in REVIEW_KEYS and not _types(given) & REVIEW_TYPES:
            continue
        item = whole(given) if given.keys() <= {"id", "type"} else given
        subject = whole(item.get("itemReviewed") or (parent if key in REVIEW_KEYS else None))
        if not _text(subject, "name") and len(rated) == 1:
            subject = rated[0]
        review = _review(item, subject, whole(item.get("reviewRating")), whole(item.get("author")), fields)
        if review["rating"] or review["text"]:
            node = cell(item.get("id"))  # A graph has it once in full, and again wherever it is referred to.
            same = (node, review["rating"], review["text"]) if node else place
            if same not in reviews or not reviews[same]["entity"]:
                reviews[same] = review
                refuse_too_many(reviews)

    stated: dict[str, int] = {}
    entities = {review["entity"] for review in reviews.values()}
    for item in rated:  # Related products have counts too.
        if (name := _text(item, "name")) in entities or len(rated) == 1:
            stated |= stated_count(
                _text(whole(item["aggregateRating"]), "reviewCount"), name or WHOLE_LISTING
            )
    for item, _, _ in found:
        if _types(whole(item.get("itemListElement"))) & REVIEW_TYPES:
            stated |= stated_count(_text(item, "numberOfItems"))
    uses = Counter(review["id"] for review in reviews.values())
    return Page([each if uses[each["id"]] == 1 else each | {"id": None} for each in reviews.values()], stated)


def _review(item: Item, subject: Item, rating: Item, author: Item, fields: Sequence[str]) -> Review:
    stars = _text(rating, "ratingValue") or _text(item, "ratingValue") or _text(rating, "name", "value")
    best = _text(rating, "bestRating") or _text(item, "bestRating")
    name = _text(item, "identifier", "id")
    return {
        # A blank node or a bare fragment names a place on the page, and not a review.
        "id": None if not name or name.startswith(("_:", "#")) else name,
        "entity": _text(subject, "name", "id"),
        "rating": f"{stars}/{best}" if stars and best and stars[-1].isdigit() and "/" not in stars else stars,
        "title": _text(item, "headline", "name"),
        "text": _text(item, "reviewBody", "description", "text"),
        "date": _text(item, "datePublished", "dateCreated"),
        "author": _text(author, "name", "id", "value"),
        **{name: _field(item, name) or _field(subject, name) for name in fields},
    }


def _field(item: Item, name: str) -> str | None:
    """A property of the item or of its address, or an `additionalProperty` of that name."""
    for extra in _listed(item.get("additionalProperty")):
        if isinstance(extra, dict) and _text(extra, "name") == name:
            return _text(extra, "value")
    address = _first(item.get("address"))
    return _text(item, name) or (_text(address, name) if isinstance(address, dict) else None)


def _items(value: Any, key: str, parent: Item) -> Iterator[tuple[Item, str, Item]]:
    for each in _listed(value):
        if isinstance(each, dict):
            yield each, key, parent
            for name, inner in each.items():
                if isinstance(inner, dict | list):
                    yield from _items(inner, name, each)


def _types(item: Item) -> set[str]:
    return {term(name) for name in _listed(item.get("type")) if isinstance(name, str)}


def _text(item: Item, *names: str) -> str | None:
    for name in names:
        value = _first(item.get(name))
        if text := cell(value.get("value") or value.get("name") if isinstance(value, dict) else value):
            return text
    return None


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _first(value: Any) -> Any:
    return next(iter(_listed(value)), None)
