"""A page of the local review site, in each of the forms that real sites use."""

import json
from html import escape
from typing import Any

Row = dict[str, Any]

MARKUPS = ("json-ld", "microdata", "rdfa", "css", "api")
ROLES = ("review_id", "entity", "date", "rating", "text", "author")
# The study's `select` for the pages that have no markup.
SELECTORS = {
    "review": "article",
    "id": "article::attr(data-id)",
    "entity": "h2",
    "rating": ".stars",
    "text": ".body",
    "date": "time",
    "author": ".by",
    "count": ".count",
}


def render(markup: str, rows: list[Row], total: int, link: str | None) -> str:
    """Columns beyond `ROLES` describe the entity. An unknown markup gives a page that no scraper knows."""
    if markup == "api":
        return json.dumps({"total": total, "next": link, "reviews": rows})
    listed = {"@type": "ItemList", "numberOfItems": total, "itemListElement": [_item(row) for row in rows]}
    if markup == "json-ld":
        data = json.dumps({"@context": "https://schema.org", **listed}).replace("<", "\\u003c")
        body = f'<script type="application/ld+json">{data}</script>' + "".join(map(_bare, rows))
    elif markup == "microdata":
        body = _nested(listed, "", "itemprop", 'itemscope itemtype="https://schema.org/{}"')
    elif markup == "rdfa":
        body = _nested(listed, "", "property", 'vocab="https://schema.org/" typeof="{}"')
    elif markup == "css":
        body = f'<p class="count">{total:,} reviews</p>' + "".join(map(_article, rows))
    else:
        body = "".join(map(_bare, rows))
    onward = f'<a href="{escape(link)}">Next &raquo;</a>' if link else ""
    return f"<!doctype html><html><head><title>Reviews</title></head><body>{body}{onward}</body></html>"


def _item(row: Row) -> Row:
    extra = [{"@type": "PropertyValue", "name": key, "value": row[key]} for key in row if key not in ROLES]
    item = {
        "@type": "Review",
        "identifier": row.get("review_id"),
        "itemReviewed": {"@type": "School", "name": row["entity"], "additionalProperty": extra},
        "author": row.get("author") and {"@type": "Person", "name": row["author"]},
        "datePublished": row["date"],
        "reviewRating": {"@type": "Rating", "ratingValue": row["rating"], "bestRating": 5},
        "reviewBody": row["text"],
    }
    return {key: value for key, value in item.items() if value}


def _nested(value: Any, name: str, attribute: str, scope: str) -> str:
    named = f' {attribute}="{name}"' if name else ""
    if isinstance(value, list):
        return "".join(_nested(each, name, attribute, scope) for each in value)
    if not isinstance(value, dict):
        return f"<span{named}>{escape(str(value))}</span> "
    parts = "".join(_nested(each, key, attribute, scope) for key, each in value.items() if key != "@type")
    return f"<div{named} {scope.format(value['@type'])}>{parts}</div>"


def _article(row: Row) -> str:
    safe = dict.fromkeys(ROLES, "") | {key: escape(str(value)) for key, value in row.items()}
    extra = "".join(f'<i class="{key}">{safe[key]}</i> ' for key in row if key not in ROLES)
    return (
        '<article data-id="{review_id}"><h2>{entity}</h2><b class="stars">{rating} out of 5</b> '
        '<span class="by">{author}</span> <time>{date}</time><p class="body">{text}</p>'
    ).format_map(safe) + f"{extra}</article>"


def _bare(row: Row) -> str:
    return f"<p>{escape(row['text'])}</p>"
