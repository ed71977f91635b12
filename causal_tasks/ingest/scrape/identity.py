"""Which review is which, from page to page and from night to night. Reviewers' names go no further."""

import hashlib
import json
from collections import Counter
from typing import Any

from causal_tasks.ingest.authors import pseudonym
from causal_tasks.ingest.scrape.page import Review

# Two people may write the same few words. The same long text is one review, met twice.
LONG_TEXT = 100


def digest(*parts: Any) -> str:
    return hashlib.blake2b(json.dumps(parts).encode(), digest_size=8).hexdigest()


class Identities:
    def __init__(self, secret: bytes, state: dict[str, Any] | None) -> None:
        self._secret = secret
        self.owners: dict[str, list[str]] = (state or {}).get("owners", {})

    def pseudonymous(self, review: Review) -> Review:
        return review | {"author": pseudonym(review["author"], self._secret)}

    def identified(self, review: Review, met: Counter[str]) -> tuple[str, Review]:
        """A key that outlives an edit where the site allows it, and the review with an id if it needs one.

        `met` counts the reviews with no id that one listing has shown tonight, and is updated.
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
            key = digest(review["entity"], review["author"], review["date"] or review["text"])
            if not met[key] or met[digest(key, review["text"])]:
                met.update([key, digest(key, review["text"])])
                return key, review
            name = digest(review["entity"], review["date"], review["text"])  # A namesake, on the same day.
        else:
            content = digest(*(review[role] for role in ("entity", "date", "rating", "title", "text")))
            met[content] = met[content] + 1 if len(review["text"] or "") < LONG_TEXT else 1
            name = f"{content}-{met[content]}"
        return digest(name), review | {"id": name}
