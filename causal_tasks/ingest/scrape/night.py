"""One night's crawl of a source: its listings in turn, and an account of what was got."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from causal_tasks.errors import InputError
from causal_tasks.ingest.scrape.faults import Capped, Missing, OutOfBounds
from causal_tasks.ingest.scrape.fetch import Fetcher
from causal_tasks.ingest.scrape.identity import Identities, digest
from causal_tasks.ingest.scrape.listing import CHECK_MARKUP, MIN_UNRATED, WHOLE_ENDINGS, Listing, Reader
from causal_tasks.ingest.scrape.memory import Memory
from causal_tasks.ingest.scrape.page import Review
from causal_tasks.ingest.scrape.sitemaps import MAX_SITEMAP_BYTES, read_sitemap
from causal_tasks.study.web_sources import WebSource

# The gravest first.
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


async def crawl_source(
    source: WebSource, stored: dict[str, Any] | None, fields: Sequence[str], fetcher: Fetcher, secret: bytes
) -> dict[str, Any]:
    """The rows, the state and the report. Under `replace` every page is read, whatever was `stored`."""
    memory, identities = Memory(source, fields, secret), Identities(secret, stored)
    state = memory.opened((stored or {}).get("sealed", ""))
    listings = {key: Listing(**each) for key, each in state.get("listings", {}).items()}
    had = {key for listing in listings.values() for key in listing.known}
    night, reader = state.get("night", 0) + 1, Reader(source, fields, fetcher, identities)
    if source.mode == "replace":
        reader.filled, listings = {page for each in listings.values() for page in each.pages}, {}
    endings: Counter[str] = Counter()
    starts: dict[str, str] = {}
    inner: set[str] = set()

    async def read(url: str, listing: Listing) -> None:
        listings[key := digest(url)] = listing
        try:
            with _located(source, starts[url]):
                await reader.read(url, listing)
        except (Missing, OutOfBounds):
            if not source.sitemap:
                raise
            listing.ended = "skipped"
        listing.night = night
        if source.sitemap:  # It may list the later pages of a listing as well as the first.
            inner.update(listing.pages.keys() - {key})

    try:
        starts = await _starts(source, fetcher, endings)
        # Those that have waited longest go first, so that a cap starves none.
        for url in sorted(starts, key=lambda url: listings.get(digest(url), Listing()).night):
            if digest(url) not in inner:
                await read(url, listings.get(digest(url), Listing()))
        for url in reader.in_doubt():
            await read(url, Listing())
    except Capped as cap:
        endings[str(cap)] += 1
    current = [listings[key] for key in map(digest, starts) if key in listings and key not in inner]
    for listing in current:
        if listing.night == night:
            endings["short" if listing.short and listing.ended in WHOLE_ENDINGS else listing.ended] += 1
    known = {key for listing in listings.values() for key in listing.known}
    ended = next((each for each in ENDINGS if endings[each]), "last_page")
    if not known:
        cause = "" if ended in (*WHOLE_ENDINGS, "empty_page", "short") else f": {ENDINGS[ended]}"
        raise InputError(f"The crawl of {source.name} found no reviews{cause}. {CHECK_MARKUP}")
    rows = reader.rows
    usual = state.get("usual", [])
    if not usual or len(rows) >= MIN_UNRATED or len(rows) > len(known - had):  # A new review may lack a part.
        usual = _usual_parts(rows, usual, source)
    totals = [listing.total for listing in current if listing.total is not None]
    report = {
        "source": source.name,
        "pages": fetcher.pages,
        "unchanged_pages": reader.unchanged,
        "retries": fetcher.retries,
        "reviews": len(known),
        "new": len(known - had),
        "stated": sum(totals) if totals else None,
        "ended": ended,
        "complete": ended in WHOLE_ENDINGS,
    }
    kept = {key: vars(listing) for key, listing in listings.items() if key not in inner}
    sealed = memory.sealed({"night": night, "usual": usual, "listings": kept})
    return {
        "rows": rows,
        "state": {"owners": identities.owners, "sealed": sealed},
        "report": report | {"sentence": _sentence(report, source)},
    }


async def _starts(source: WebSource, fetcher: Fetcher, endings: Counter[str]) -> dict[str, str]:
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
                response = await fetcher.get(url, limit=MAX_SITEMAP_BYTES)
                places, is_index = read_sitemap(response.body, response.url)
            for number, place in enumerate(places, 1):
                if not (is_index or source.match in place):
                    continue
                if fetcher.access.allows(place):
                    entry = fetcher.access.unsigned(place), f"{where}, entry {number:,}"
                    (maps if is_index else pages).append(entry)
                else:
                    endings["skipped"] += 1
    for url, where in pages:
        starts.setdefault(fetcher.access.unsigned(url), where)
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
