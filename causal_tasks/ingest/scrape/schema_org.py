"""The reviews among a page's schema.org items."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from lxml.html import HtmlElement

from causal_tasks.ingest.scrape.markup import Item, first, json_ld, listed, microdata, term, text_of
from causal_tasks.ingest.scrape.page import (
    FIRST_RATING,
    WHOLE_LISTING,
    Page,
    Review,
    cell,
    refuse_too_many,
    stated_count,
)
from causal_tasks.ingest.scrape.schema_ratings import out_of_best, overall_rating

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
        value = first(value)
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
        if not text_of(subject, "name") and len(rated) == 1:
            subject = rated[0]
        ratings = [whole(each) for each in listed(item.get("reviewRating") or None)]
        review = _review(item, subject, ratings, whole(item.get("author")), fields)
        if review["rating"] or review["text"] or review.get(FIRST_RATING):
            node = cell(item.get("id"))  # A graph has it once in full, and again wherever it is referred to.
            same = (node, review["rating"], review["text"]) if node else place
            if same not in reviews or not reviews[same]["entity"]:
                reviews[same] = review
                refuse_too_many(reviews)

    stated: dict[str, int] = {}
    entities = {review["entity"] for review in reviews.values()}
    for item in rated:  # Related products have counts too.
        if (name := text_of(item, "name")) in entities or len(rated) == 1:
            stated |= stated_count(
                text_of(whole(item["aggregateRating"]), "reviewCount"), name or WHOLE_LISTING
            )
    for item, _, _ in found:
        if _types(whole(item.get("itemListElement"))) & REVIEW_TYPES:
            stated |= stated_count(text_of(item, "numberOfItems"))
    uses = Counter(review["id"] for review in reviews.values())
    return Page([each if uses[each["id"]] == 1 else each | {"id": None} for each in reviews.values()], stated)


def _review(item: Item, subject: Item, ratings: list[Item], author: Item, fields: Sequence[str]) -> Review:
    rating, first_rating = overall_rating(item, ratings), out_of_best(item, ratings[0])
    name = text_of(item, "identifier", "id")
    return {
        # A blank node or a bare fragment names a place on the page, and not a review.
        "id": None if not name or name.startswith(("_:", "#")) else name,
        "entity": text_of(subject, "name", "id"),
        "rating": rating,
        "title": text_of(item, "headline", "name"),
        "text": text_of(item, "reviewBody", "description", "text"),
        "date": text_of(item, "datePublished", "dateCreated"),
        "author": text_of(author, "name", "id", "value"),
        **{name: _field(item, name) or _field(subject, name) for name in fields},
        **({FIRST_RATING: first_rating} if first_rating != rating else {}),
    }


def _field(item: Item, name: str) -> str | None:
    """A property of the item or of its address, or an `additionalProperty` of that name."""
    for extra in listed(item.get("additionalProperty")):
        if isinstance(extra, dict) and text_of(extra, "name") == name:
            return text_of(extra, "value")
    address = first(item.get("address"))
    return text_of(item, name) or (text_of(address, name) if isinstance(address, dict) else None)


def _items(value: Any, key: str, parent: Item) -> Iterator[tuple[Item, str, Item]]:
    for each in listed(value):
        if isinstance(each, dict):
            yield each, key, parent
            for name, inner in each.items():
                if isinstance(inner, dict | list):
                    yield from _items(inner, name, each)


def _types(item: Item) -> set[str]:
    return {term(name) for name in listed(item.get("type")) if isinstance(name, str)}
