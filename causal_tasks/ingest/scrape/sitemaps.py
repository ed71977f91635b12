"""The addresses in an XML sitemap."""

import gzip
import zlib
from io import BytesIO

import lxml.etree

from causal_tasks.errors import InputError
from causal_tasks.ingest.scrape.access import absolute
from causal_tasks.ingest.scrape.faults import too_large
from causal_tasks.study.addresses import shown

MAX_SITEMAP_BYTES = 50 * 2**20  # As sitemaps.org has it.


def read_sitemap(body: bytes, url: str) -> tuple[list[str], bool]:
    """Its addresses, and whether they are of further sitemaps.

    The parsing is strict, since a cut file or an error page would otherwise pass for a smaller site.
    """
    try:
        if body.startswith(b"\x1f\x8b"):
            body = gzip.GzipFile(fileobj=BytesIO(body)).read(MAX_SITEMAP_BYTES + 1)
        if len(body) > MAX_SITEMAP_BYTES:
            raise too_large(url, MAX_SITEMAP_BYTES)
        places, kind = _locations(body.strip())
    except (OSError, EOFError, zlib.error, lxml.etree.XMLSyntaxError):
        places, kind = [], ""
    if kind not in ("urlset", "sitemapindex"):
        raise InputError(f"{shown(url)} is not a whole XML sitemap. Check the address.")
    return [absolute(place, url) for place in places], kind == "sitemapindex"


def _locations(xml: bytes) -> tuple[list[str], str]:
    """The addresses and the root's name. Elements are dropped once read, since a whole tree is very large."""
    places, depth, name = [], 0, ""
    events = lxml.etree.iterparse(BytesIO(xml), ("start", "end"), resolve_entities=False, huge_tree=True)
    for event, element in events:
        depth += 1 if event == "start" else -1
        if event == "end":
            name = element.tag.rpartition("}")[2]
            if name == "loc" and depth == 2 and element.text:  # The address of an image lies deeper.
                places.append(element.text.strip())
            while depth and element.getprevious() is not None:
                del element.getparent()[0]
    return places, name
