"""One night's crawl of a source: its listings in turn, and an account of what was got."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from causal_tasks.errors import InputError
from causal_tasks.ingest.scrape.faults import Capped, Missing, OutOfBounds
from causal_tasks.ingest.scrape.fetch import Fetcher
from causal_tasks.ingest.scrape.identity import Identities, digest
from causal_tasks.ingest.scrape.listing import CHECK_MARKUP, MIN_UNRATED, WHOLE_ENDINGS, Listing, Reader
from causal_tasks.ingest.scrape.page import Review
from causal_tasks.ingest.scrape.responses import read_sitemap
from causal_tasks.study.web_sources import WebSource

STATE_VERSION = 1
# The gravest first.
ENDINGS = {
    "max_pages": "it reached `max_pages`, and the next crawl will carry on",
    "max_minutes": "it reached `max_minutes`, and the next crawl will carry on",
    "loop": "the pages began to repeat",
    "other_host": "the next page is on a host that is not in `hosts`",
    "empty_page": "a page had no reviews",
    "skipped": "pages in the sitemap are missing, forbidden by robots.txt or on other hosts",
    "short": "the pages ran out before the stated count",
    "nothing_new": "it came to a page with nothing new",
    "last_page": "it came to the last page",
}
USUAL_SHARE = 0.9


async def crawl_source(
    source: WebSource,
    state: dict[str, Any] | None,
    fields: Sequence[str],
    fetcher: Fetcher,
    identities: Identities,
) -> dict[str, Any]:
    """The rows, the state and the report. With new selectors or fields, every page is read again."""
    reading = digest(STATE_VERSION, source.select.model_dump(), sorted(fields))
    state = state if state and state.get("reading") == reading else {}
    listings = {key: Listing(**each) for key, each in state.get("listings", {}).items()}
    had = {key for listing in listings.values() for key in listing.known}
    night, reader = state.get("night", 0) + 1, Reader(source, fields, fetcher, identities)
    endings: Counter[str] = Counter()
    starts: list[str] = []
    inner: set[str] = set()
    try:
        starts = await _starts(source, fetcher, endings)
        # Those that have waited longest go first, so that a cap starves none.
        for url in sorted(starts, key=lambda url: listings.get(digest(url), Listing()).night):
            if (key := digest(url)) in inner:
                continue
            listing = listings.setdefault(key, Listing())
            try:
                await reader.read(url, listing)
            except (Missing, OutOfBounds):
                if not source.sitemap:
                    raise
                listing.ended = "skipped"
            listing.night = night
            if source.sitemap:  # It may list the later pages of a listing as well as the first.
                inner |= listing.pages.keys() - {key}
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
    rows = list(reader.rows.values())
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
    state = {
        "reading": reading,
        "night": night,
        "usual": usual,
        "owners": identities.owners,
        "listings": {key: vars(listing) for key, listing in listings.items() if key not in inner},
    }
    return {"rows": rows, "state": state, "report": report | {"sentence": _sentence(report)}}


async def _starts(source: WebSource, fetcher: Fetcher, endings: Counter[str]) -> list[str]:
    starts, maps, read = [*source.pages, *source.api], list(source.sitemap), set()
    while maps:
        if (url := maps.pop()) not in read:
            read.add(url)
            places, is_index = read_sitemap(await fetcher.get(url))
            wanted = [place for place in places if is_index or source.match in place]
            allowed = [fetcher.access.unsigned(place) for place in wanted if fetcher.access.allows(place)]
            endings["skipped"] += len(wanted) - len(allowed)
            (maps if is_index else starts).extend(allowed)
    return list(dict.fromkeys(map(fetcher.access.unsigned, starts)))


def _usual_parts(rows: list[Review], usual: list[str], source: WebSource) -> list[str]:
    """The parts that nearly every review has. One that vanishes shows that the markup has changed."""
    filled = Counter(name for row in rows for name, value in row.items() if value)
    for name in usual or ("rating", "text"):
        if rows and not filled[name] and (usual or not filled["title"] or name == "rating"):
            raise InputError(f"No review read from {source.name} has its {name}. {CHECK_MARKUP}")
    common = [name for name, count in filled.items() if count >= USUAL_SHARE * len(rows)]
    return usual or [name for name in common if name not in ("title", "author")]


def _sentence(report: dict[str, Any]) -> str:
    stated = "no stated count" if report["stated"] is None else f"{report['stated']:,} stated"
    return (
        f"The crawl of {report['source']} is {'complete' if report['complete'] else 'incomplete'}: "
        f"{ENDINGS[report['ended']]}. Reviews held: {report['reviews']:,} ({report['new']:,} new), "
        f"against {stated}. Pages read: {report['pages']:,}."
    )
