"""One crawl of a source: read its listings in turn, and report what was found."""

import logging
import threading
import traceback
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from causal_tasks.errors import InputError
from causal_tasks.ingest.scrape.faults import Capped, Missing, OutOfBounds
from causal_tasks.ingest.scrape.fetch import Fetcher
from causal_tasks.ingest.scrape.identity import Identities, digest
from causal_tasks.ingest.scrape.listing import CHECK_MARKUP, COMPLETE_ENDINGS, MIN_UNRATED, Listing, Reader
from causal_tasks.ingest.scrape.memory import Memory
from causal_tasks.ingest.scrape.page import ROLES, Review
from causal_tasks.ingest.scrape.sitemaps import MAX_SITEMAP_BYTES, read_sitemap
from causal_tasks.study.web_sources import WebSource

# When listings end in different ways, the report gives the first of these that occurred.
ENDINGS = {
    "max_pages": "it reached `max_pages`",
    "max_minutes": "it reached `max_minutes`",
    "loop": "the pages began to repeat",
    "other_host": "the next page is on a host that is not in `hosts`",
    "no_link": "a response says that more follow, and gives no link. Set `paging`",
    "empty_page": "a page had no reviews",
    "skipped": "pages in the sitemap are missing, forbidden by robots.txt or on other hosts",
    "short": "the pages ran out before the stated count",
    "nothing_new": "it came to a page with nothing new",
    "last_page": "it came to the last page",
}
AFTER_A_CAP = {"append": ", and the next crawl will carry on", "replace": ", which must cover the whole site"}
USUAL_SHARE = 0.9


@dataclass(frozen=True)
class Crawl:
    """`frame` holds the reviews on the pages that were read, as text. Store `state` only along with them."""

    frame: pd.DataFrame
    state: dict[str, Any]
    report: dict[str, Any]


@contextmanager
def _libraries_silenced() -> Iterator[None]:
    """A library's log or error may quote an address, a credential or a name, so neither is passed on."""
    thread, names = threading.get_ident(), list(logging.root.manager.loggerDict)
    loggers = [logging.getLogger(name) for name in names if name.startswith(("urllib3", "protego"))]

    def from_another_thread(_: logging.LogRecord) -> bool:
        return threading.get_ident() != thread

    for logger in loggers:
        logger.addFilter(from_another_thread)
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        place = traceback.extract_tb(error.__traceback__)[-1]
        cause = f"{type(error).__name__} ({Path(place.filename).name}, line {place.lineno})"
        raise InputError(f"The crawler failed with {cause}. Please report this.") from None
    finally:
        for logger in loggers:
            logger.removeFilter(from_another_thread)


@_libraries_silenced()
def crawl(source: WebSource, state: dict[str, Any] | None, secret: bytes, fields: tuple[str, ...]) -> Crawl:
    """Fetch what is new since `state`, or under `replace` everything. A broken crawl raises.

    `state` may come from other settings of the source: what they make stale is dropped here.
    """
    fields, fetcher = tuple(name for name in fields if name not in ROLES), Fetcher(source)
    memory, identities = Memory(source, fields, secret), Identities(secret, state)
    remembered = memory.decrypt((state or {}).get("sealed", ""))
    listings = {key: Listing(**each) for key, each in remembered.get("listings", {}).items()}
    had = {key for listing in listings.values() for key in listing.known}
    night, reader = remembered.get("night", 0) + 1, Reader(source, fields, fetcher, identities)
    if source.mode == "replace":
        reader.had_reviews, listings = {page for each in listings.values() for page in each.pages}, {}
    endings: set[str] = set()
    starts: dict[str, str] = {}
    later_pages: set[str] = set()

    def read(url: str, listing: Listing) -> None:
        listings[key := digest(url)] = listing
        try:
            with _located(source, starts[url]):
                reader.read(url, listing)
        except (Missing, OutOfBounds):
            if not source.sitemap:
                raise
            listing.ended = "skipped"
        listing.night = night
        if source.sitemap:  # It may list the later pages of a listing as well as the first.
            later_pages.update(listing.pages.keys() - {key})

    try:
        starts = _starts(source, fetcher, endings)
        # The listings that have waited longest go first, so that capped crawls reach them all in time.
        for url in sorted(starts, key=lambda url: listings.get(digest(url), Listing()).night):
            if digest(url) not in later_pages:
                read(url, listings.get(digest(url), Listing()))
        for url in reader.listings_to_reread():
            read(url, Listing())
    except Capped as cap:
        endings.add(str(cap))
    finally:
        fetcher.downloader.close()
    current = [listings[key] for key in map(digest, starts) if key in listings and key not in later_pages]
    for listing in current:
        if listing.night == night:
            endings.add("short" if listing.short and listing.ended in COMPLETE_ENDINGS else listing.ended)
    known = {key for listing in listings.values() for key in listing.known}
    ended = next((each for each in ENDINGS if each in endings), "last_page")
    if not known:
        cause = "" if ended in (*COMPLETE_ENDINGS, "empty_page", "short") else f": {ENDINGS[ended]}"
        raise InputError(f"The crawl of {source.name} found no reviews{cause}. {CHECK_MARKUP}")
    rows = reader.rows
    usual = remembered.get("usual", [])
    # A few new reviews may lack a part by chance, so they are not checked on their own.
    if not usual or len(rows) >= MIN_UNRATED or len(rows) > len(known - had):
        usual = _usual_parts(rows, usual, source)
    totals = [listing.total for listing in current if listing.total is not None]
    report: dict[str, Any] = {
        "source": source.name,
        "pages": fetcher.pages,
        "unchanged_pages": reader.unchanged,
        "retries": fetcher.retries,
        "reviews": len(known),
        "new": len(known - had),
        "stated": sum(totals) if totals else None,
        "ended": ended,
        "complete": ended in COMPLETE_ENDINGS,
    }
    kept = {key: vars(listing) for key, listing in listings.items() if key not in later_pages}
    sealed = memory.encrypt({"night": night, "usual": usual, "listings": kept})
    report["sentence"] = _sentence(report, source)
    frame = pd.DataFrame(rows, columns=[*ROLES, *fields], dtype="str")
    return Crawl(frame, {"owners": identities.owners, "sealed": sealed}, report)


def _starts(source: WebSource, fetcher: Fetcher, endings: set[str]) -> dict[str, str]:
    """Each listing's first address, and where the user can find it."""
    starts: dict[str, str] = {}
    given = [(url, f"address {number}") for number, url in enumerate(source.addresses, 1)]
    maps, pages = (given, []) if source.sitemap else ([], given)
    read: set[str] = set()
    while maps:
        url, where = maps.pop()
        if url not in read:
            read.add(url)
            with _located(source, where):
                response = fetcher.get(url, max_bytes=MAX_SITEMAP_BYTES)
                places, is_index = read_sitemap(response.content, response.url)
            for number, place in enumerate(places, 1):
                if not (is_index or source.match in place):
                    continue
                if fetcher.access.allows(place):
                    entry = fetcher.access.without_credentials(place), f"{where}, entry {number:,}"
                    (maps if is_index else pages).append(entry)
                else:
                    endings.add("skipped")
    for url, where in pages:
        starts.setdefault(fetcher.access.without_credentials(url), where)
    return starts


@contextmanager
def _located(source: WebSource, where: str) -> Iterator[None]:
    """A message shows no path, so it says where in the study or the sitemap the address stands."""
    try:
        yield
    except InputError as error:
        raise type(error)(f"{source.name}, {where}: {error}") from None


def _usual_parts(rows: list[Review], usual: list[str], source: WebSource) -> list[str]:
    """The parts that nearly every review has. One that vanishes shows that the markup has changed."""
    filled = Counter(name for row in rows for name, value in row.items() if value)
    for name in usual or ("rating", "text"):
        if rows and not filled[name] and (usual or not filled["title"] or name == "rating"):
            raise InputError(f"No review read from {source.name} has its {name}. {CHECK_MARKUP}")
    common = [name for name, count in filled.items() if count >= USUAL_SHARE * len(rows)]
    return usual or [name for name in common if name not in ("title", "author")]


def _sentence(report: dict[str, Any], source: WebSource) -> str:
    cause = ENDINGS[report["ended"]] + (
        AFTER_A_CAP[source.mode] if report["ended"].startswith("max_") else ""
    )
    stated = "no stated count" if report["stated"] is None else f"{report['stated']:,} stated"
    return (
        f"The crawl of {report['source']} is {'complete' if report['complete'] else 'incomplete'}: "
        f"{cause}. Reviews held: {report['reviews']:,} ({report['new']:,} new), "
        f"against {stated}. Pages read: {report['pages']:,}."
    )
