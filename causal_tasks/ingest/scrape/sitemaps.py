"""The addresses in an XML sitemap."""

import gzip
import zlib
from io import BytesIO
from urllib.parse import urljoin

import lxml.etree

from causal_tasks.errors import InputError
from causal_tasks.ingest.scrape.faults import too_large
from causal_tasks.study.addresses import shown

MAX_SITEMAP_BYTES = 50 * 2**20  # As sitemaps.org has it.


def read_sitemap(body: bytes, url: str) -> tuple[list[str], bool]:
    """Its addresses, and whether they are of further sitemaps.

    Strict, since a cut file or an error page would otherwise pass for a site with fewer pages.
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
    return [urljoin(url, place) for place in places], kind == "sitemapindex"


def _locations(xml: bytes) -> tuple[list[str], str]:
    """With the root's name. Elements are dropped as they are read: the tree would be many times the file."""
    places, depth, name = [], 0, ""
    events = lxml.etree.iterparse(BytesIO(xml), ("start", "end"), resolve_entities=False, huge_tree=True)
    for event, element in events:
        depth += 1 if event == "start" else -1
        if event == "end":
            name = element.tag.rpartition("}")[2]
            if name == "loc" and depth == 2 and element.text:  # An image's lies deeper.
                places.append(element.text.strip())
            while depth and element.getprevious() is not None:
                del element.getparent()[0]
    return places, name
