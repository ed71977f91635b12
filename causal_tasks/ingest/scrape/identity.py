"""Recognises a review across pages and crawls, and replaces reviewers' names with pseudonyms."""

import hashlib
import json
import re
from collections import Counter
from typing import Any
from urllib.parse import urlsplit

from causal_tasks.ingest.authors import pseudonym
from causal_tasks.ingest.scrape.page import FIRST_RATING, Review
from causal_tasks.study.addresses import storable

# Two people may write the same few words. The same long text is one review, met twice.
LONG_TEXT = 100


def digest(*parts: Any) -> str:
    return hashlib.blake2b(json.dumps(parts).encode(), digest_size=8).hexdigest()


def entity_at(address: str) -> str:
    """The entity of reviews that name none. Stored ids are made from it, so its form must not change."""
    if "?" not in address:
        return address
    parts = urlsplit(address)
    query = re.sub(r"=(?!\d{1,7}(?:&|$))[^&]*", "=...", parts.query)
    return f"{parts._replace(query=query).geturl()[:300]} ({digest(address)[:6]})"


def fingerprint(review: Review) -> str:
    """What a review with no id is known by. Two that share it are told apart only if one crawl sees both."""
    if review["author"]:
        return digest(review["entity"], review["author"], review["date"] or review["text"])
    rating = review.get(FIRST_RATING, review["rating"])
    return digest(review["entity"], review["date"], rating, review["title"], review["text"])


def as_row(review: Review) -> Review:
    """What leaves the crawler. An id or an entity that is an address may repeat a token in the source's."""
    names = {role: storable(name) for role in ("id", "entity") if (name := review[role])}
    return {role: value for role, value in review.items() if role != FIRST_RATING} | names


class Identities:
    def __init__(self, secret: bytes, state: dict[str, Any] | None) -> None:
        self._secret = secret
        self.owners: dict[str, list[str]] = dict((state or {}).get("owners", {}))
        self._namesakes: dict[str, str] = {}

    def pseudonymous(self, review: Review) -> Review:
        return review | {"author": pseudonym(review["author"], self._secret)}

    def identified(self, review: Review, met: Counter[str]) -> tuple[str, Review]:
        """A key that outlives an edit where the site allows it, and the review with an id if it needs one.

        `met` counts the reviews with no id that one listing has shown in this crawl, and is updated.
        """
        if name := review["id"]:
            # Some sites number each entity's reviews from 1. A renamed entity keeps its texts.
            mine = [digest(review["entity"])[:8], digest(review["text"])[:8]]
            entity, text = self.owners.setdefault(digest(name), mine)
            if entity != mine[0] and text != mine[1]:
                name = f"{name}@{mine[0]}"
            else:
                self.owners[digest(name)] = mine
        elif review["author"]:
            key = fingerprint(review)
            words = digest(key, review["title"], review["text"])
            if not met[key] or met[words]:
                met.update([key, words])
                return key, review
            # This is the author's second review of the day, or it is by someone of the same name.
            # Its text makes its id, unless another author's review has already taken that id.
            name = digest(review["entity"], review["date"], review["text"])
            if self._namesakes.setdefault(name, words) != words:
                name = words
        else:
            content = fingerprint(review)
            met[content] = met[content] + 1 if len(review["text"] or "") < LONG_TEXT else 1
            name = f"{content}-{met[content]}"
        return digest(name), review | {"id": name}
