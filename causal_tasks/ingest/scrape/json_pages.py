"""An API's reviews, by the study's JMESPath expressions or else by the usual names."""

import json
from collections.abc import Sequence
from typing import Any

import jmespath
from jmespath.exceptions import JMESPathError

from causal_tasks.errors import InputError
from causal_tasks.ingest.scrape.faults import SiteUnavailable
from causal_tasks.ingest.scrape.markup import TOO_DEEP
from causal_tasks.ingest.scrape.page import ROLES, Page, cell, refuse_too_many, stated_count
from causal_tasks.study.web_sources import Select

USUAL = {
    "review": "not_null(reviews, results, items, data.reviews, data, @)",
    "next": "next || next_url || links.next || paging.next",
    "count": "not_null(total, total_count)",
    "id": "review_id || id",
    "entity": "entity || business_id || product_id",
    "rating": "not_null(rating, stars, score)",
    "title": "title",
    "text": "text || body || content || review || comment",
    "date": "date || created_at || published_at",
    "author": "author.name || author || user.name || user",
}
SAYS_MORE = (
    "[@, meta, paging, pagination, links, _links][]"
    ".[has_more, hasMore, has_next, hasNext, next, next_page, next_cursor, nextPageToken][]"
)


def read_json(text: str, select: Select, fields: Sequence[str]) -> Page:
    """`next` is as the response gives it: a link or a cursor."""
    try:
        body = json.loads(text)
    except RecursionError:
        raise InputError(TOO_DEEP) from None
    except ValueError:
        raise SiteUnavailable("It is not whole, valid JSON. Check the address, or try again later.") from None
    paths = {name: getattr(select, name) or usual for name, usual in USUAL.items()}
    listed = _search(paths["review"], body)
    if not isinstance(listed, list):
        raise InputError("It has no list of reviews. Say where that is with `select: {review: PATH}`.")
    refuse_too_many(listed)
    parts = {role: paths[role] for role in ROLES}
    parts |= {name: select.fields.get(name, json.dumps(name)) for name in fields}
    reviews = [{name: cell(_search(path, each)) for name, path in parts.items()} for each in listed]
    stated = stated_count(cell(_search(paths["count"], body)))
    more = isinstance(body, dict) and not select.next and any(_search(SAYS_MORE, body))
    return Page(reviews, stated, cell(_search(paths["next"], body) or None), more)


def _search(path: str, value: Any) -> Any:
    try:
        return jmespath.search(path, value)
    except JMESPathError:
        raise InputError(f"'{path}' under `select` is not JMESPath that fits it. Correct it.") from None
