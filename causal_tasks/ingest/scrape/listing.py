"""One address and the pages that follow it: how far to read, and what to remember for the next crawl."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from itertools import pairwise
from typing import Any

import dateutil.parser

from causal_tasks.errors import InputError
from causal_tasks.ingest.scrape.faults import Capped, Missing, SiteUnavailable
from causal_tasks.ingest.scrape.fetch import Fetcher
from causal_tasks.ingest.scrape.identity import Identities, as_row, digest, entity_at, fingerprint
from causal_tasks.ingest.scrape.page import WHOLE_LISTING, Review
from causal_tasks.ingest.scrape.responses import next_link, read_page, validators_of
from causal_tasks.study.addresses import shown
from causal_tasks.study.web_sources import WebSource

COMPLETE_ENDINGS = ("last_page", "nothing_new")
# Pinned and edited reviews leave a few out of order.
ORDERED_SHARE = 0.9
MIN_UNRATED = 5
CHECK_MARKUP = "If the site has changed, or has no schema.org markup, set the source's `select`."


@dataclass
class Listing:
    """What is remembered between crawls. The names of the fields are stored, so they must not change.

    `ended` is how the last reading ended, `resume` is where a cap stopped it, and `night` is its number.
    """

    known: list[str] = field(default_factory=list)
    pages: dict[str, dict[str, Any]] = field(default_factory=dict)
    stated: dict[str, int] = field(default_factory=dict)
    newest: int = 0
    newest_first: bool = False
    ended: str = ""
    resume: str | None = None
    night: int = 0

    @property
    def total(self) -> int | None:
        return self.stated.get(WHOLE_LISTING, sum(self.stated.values())) if self.stated else None

    @property
    def short(self) -> bool:
        return len(self.known) < (self.total or 0)


@dataclass
class Reader:
    """Reads listings, and gathers their reviews.

    had_reviews: under `replace`, the pages that had reviews at the last crawl.
    fetched: the rows of each page that the site sent in this crawl.
    fingerprints: those of the fetched reviews that have no id.
    unchanged_fingerprints: for each listing, those of the reviews with no id on its unchanged pages.
    """

    source: WebSource
    fields: Sequence[str]
    fetcher: Fetcher
    identities: Identities
    had_reviews: set[str] = field(default_factory=set)
    fetched: dict[str, dict[str, Review]] = field(default_factory=dict)
    fingerprints: set[str] = field(default_factory=set)
    unchanged_fingerprints: dict[str, set[str]] = field(default_factory=dict)
    unchanged: int = 0

    @property
    def rows(self) -> list[Review]:
        return list({key: row for rows in self.fetched.values() for key, row in rows.items()}.values())

    def listings_to_reread(self) -> list[str]:
        """The listings in which a review on an unchanged page could be mistaken for one just fetched."""
        return [start for start, old in self.unchanged_fingerprints.items() if old & self.fingerprints]

    def read(self, start: str, listing: Listing) -> None:
        """Brings `listing` up to date. A fault is raised, since later crawls would skip the gap it left."""
        known, resume = set(listing.known), listing.resume
        may_stop = listing.ended in COMPLETE_ENDINGS
        reread_from = listing.newest - self.source.reread_days
        visited: dict[str, dict[str, Any]] = {}
        contents: set[str] = set()
        met: Counter[str] = Counter()
        days: list[int] = []
        url, fallback, ended = start, None, ""
        while not ended:
            before = listing.pages.get(digest(url))
            try:
                page, reviews = self._page(url, start, listing, before)
            except Capped as cap:
                if url != start:
                    listing.resume, listing.ended = url, str(cap)
                    listing.pages |= visited
                raise
            except InputError as error:
                if fallback and not isinstance(error, SiteUnavailable):  # The saved place has expired.
                    url, fallback = fallback, None
                    continue
                ends_unmarked = self.source.paging or listing.total is not None
                if isinstance(error, Missing) and url != start and ends_unmarked and not listing.short:
                    whole = (
                        self._may_end_at(url, listing)
                        if self.source.paging
                        else self._has_stated_count(listing)
                    )
                    ended = "last_page" if whole else "empty_page"
                    break
                raise
            if not page["content"] or page["content"] in contents:
                ended = "loop" if page["content"] else self._empty(url, start, listing, page, before)
                break
            visited[digest(url)], fallback = page, None
            contents.add(page["content"])
            had = len(known)
            rows = self.fetched[digest(start, url)] = {}
            for review in reviews:
                key, review = self.identities.identified(review, met)
                rows[digest(key, review["title"], review["text"])] = as_row(review)
                if key not in known:
                    known.add(key)
                    listing.known.append(key)
            days += page["days"]
            listing.newest = max(listing.newest, *page["days"], 0)
            nothing_new = len(known) == had
            if not (url := page["next"]):
                ended = "no_link" if page["more"] and not self._has_stated_count(listing) else "last_page"
            elif digest(url) in visited:
                ended = "last_page" if page is visited[digest(url)] else "loop"
            elif not self.fetcher.access.allows(url):
                ended = "other_host"
            elif nothing_new and resume:
                if digest(resume) not in visited:
                    url, fallback = resume, url
                resume = None
            elif nothing_new and may_stop and _rest_is_known(listing, page["days"], reread_from):
                ended = "nothing_new"
        if ended in ("loop", "empty_page") and self._has_stated_count(listing):
            ended = "last_page"
        if ended != "nothing_new":
            falls = [one > other for one, other in pairwise(days) if one != other]
            listing.newest_first = bool(falls) and sum(falls) >= ORDERED_SHARE * len(falls)
        listing.pages = listing.pages | visited if ended == "nothing_new" else visited
        listing.ended, listing.resume = ended, None

    def _page(
        self, url: str, start: str, listing: Listing, before: dict[str, Any] | None
    ) -> tuple[dict[str, Any], list[Review]]:
        """What to remember of a page, and its reviews unless it is unchanged."""
        response = self.fetcher.get(url, before and before["validators"])
        if before and response.status_code == 304:
            self.unchanged += 1
            self.unchanged_fingerprints.setdefault(start, set()).update(before["marks"])
            # A `Link` header can appear while the body stays the same.
            if not before["next"] and (link := next_link(response.headers.get("Link", ""), response.url)):
                before = before | {"next": self.fetcher.access.without_credentials(link)}
            return before, []
        page = read_page(response, self.source, self.fields)
        if len(page.reviews) >= MIN_UNRATED and not any(review["rating"] for review in page.reviews):
            raise InputError(f"No review on {shown(url)} has a rating. {CHECK_MARKUP}")
        one_of_many = self.source.sitemap or len(self.source.addresses) > 1
        place = entity_at(start) if one_of_many else None
        reviews = [
            self.identities.pseudonymous(each | {"entity": each["entity"] or place}) for each in page.reviews
        ]
        if url == start and page.stated.keys() - listing.stated.keys():
            listing.stated = {}  # A renamed entity is not to be counted twice.
        # A review deleted during a crawl lowers the count, and moves another to a page already read.
        earlier = listing.stated if self.source.mode == "replace" else {}
        listing.stated |= {of: max(count, earlier.get(of, 0)) for of, count in page.stated.items()}
        fingerprints = [fingerprint(each) for each in reviews if not each["id"]]
        self.fingerprints.update(fingerprints)
        summary = {
            "validators": validators_of(response),
            "next": page.next and self.fetcher.access.without_credentials(page.next),
            "more": page.more,
            "marks": fingerprints,
            "content": digest(reviews) if reviews else None,
            "days": [day for each in reviews if (day := _day(each["date"], self.source.date_format))],
        }
        return summary, reviews

    def _empty(self, url: str, start: str, listing: Listing, page: dict[str, Any], before: Any) -> str:
        """How a page with no reviews ends its listing, unless it shows that the markup has changed."""
        if url == start:
            broken = bool(listing.known) and not self.source.api
        else:
            broken = bool(before or page["next"]) if listing.short else bool(before and page["next"])
        if broken and listing.total != 0:
            raise InputError(f"{shown(url)} yields no reviews, where there should be some. {CHECK_MARKUP}")
        expected = self.source.api or self.source.paging if url != start else not self.source.pages
        return (
            "last_page" if expected and not page["next"] and self._may_end_at(url, listing) else "empty_page"
        )

    def _has_stated_count(self, listing: Listing) -> bool:
        """Whether all the stated reviews are held. Under `replace`, finding more shows a wrong count."""
        if self.source.mode == "replace":
            return len(listing.known) == listing.total
        return listing.total is not None and not listing.short

    def _may_end_at(self, url: str, listing: Listing) -> bool:
        """An empty or missing page may be a passing fault, so reviews leave only if something confirms it."""
        return (
            self.source.mode == "append"
            or self._has_stated_count(listing)
            or digest(url) not in self.had_reviews
        )


def _rest_is_known(listing: Listing, days: list[int], reread_from: int) -> bool:
    """Whether to stop at a page with nothing new. In an unknown order, any page may have new reviews."""
    if listing.short:
        return False
    if days:
        return listing.newest_first and days[-1] < reread_from
    return listing.total is not None


def _day(text: str | None, date_format: str | None) -> int | None:
    """The day's ordinal, which only decides where the crawl stops. The stored date is parsed elsewhere."""
    if not text or len(text) > 80:
        return None
    with suppress(ValueError):
        return datetime.fromisoformat(text).toordinal()
    with suppress(ValueError, OverflowError, OSError):
        if date_format:
            return datetime.strptime(text, date_format).toordinal()
        if text.isdecimal():
            return datetime.fromtimestamp(int(text[:10])).toordinal()
        moment = dateutil.parser.parse(text, default=datetime.min, fuzzy=True, ignoretz=True)
        return moment.toordinal() if moment.year > 1970 else None
    return None
