"""A response as a page of reviews, or as a sitemap."""

import re
import zlib
from collections.abc import Sequence
from dataclasses import replace
from urllib.parse import urljoin

import lxml.etree
from scrapy.http import Response
from w3lib.encoding import html_to_unicode
from w3lib.url import add_or_replace_parameter, url_query_parameter

from causal_tasks.errors import InputError
from causal_tasks.ingest.scrape.access import shown
from causal_tasks.ingest.scrape.fetch import MAX_RESPONSE_BYTES, TOO_LARGE, header
from causal_tasks.ingest.scrape.html_pages import read_html
from causal_tasks.ingest.scrape.json_pages import read_json
from causal_tasks.ingest.scrape.page import Page
from causal_tasks.study.web_sources import Paging, WebSource

_NEXT_HEADER = re.compile(r"<([^<>]*)>[^,<]*\brel=\"?next\b")


def read_page(response: Response, source: WebSource, fields: Sequence[str]) -> Page:
    """With `next` as a whole address."""
    url, text = response.url, html_to_unicode(header(response, "Content-Type"), response.body)[1]
    try:
        if source.api:
            page = read_json(text, source.select, fields)
        else:
            page = read_html(text, url, source.select, fields)
    except InputError as error:
        raise type(error)(f"{shown(url)} cannot be read. {error}") from None
    if source.paging:
        return replace(page, next=_turned(url, page, source.paging))
    if source.api and page.next and not re.search(r"[/?]", page.next):
        raise InputError(f"{shown(url)} names its next page with no link. Set the source's `paging`.")
    links = _NEXT_HEADER.findall(b",".join(response.headers.getlist("Link")).decode("latin-1"))
    link = page.next or next(iter(links), None)
    return replace(page, next=link and urljoin(url, link))


def _turned(url: str, page: Page, paging: Paging) -> str | None:
    if paging.by == "cursor":
        return page.next and add_or_replace_parameter(url, paging.parameter, page.next)
    first, step = (1, 1) if paging.by == "page" else (0, len(page.reviews))
    now = url_query_parameter(url, paging.parameter) or str(first)
    if not now.isdecimal():
        raise InputError(f"In {shown(url)}, '{paging.parameter}' is not a number. Correct `paging`.")
    return add_or_replace_parameter(url, paging.parameter, str(int(now) + step)) if page.reviews else None


def read_sitemap(response: Response) -> tuple[list[str], bool]:
    """Its addresses, and whether they are of further sitemaps. Strict, so that a cut file is noticed."""
    body = response.body
    try:
        if body.startswith(b"\x1f\x8b"):
            body = zlib.decompressobj(wbits=31).decompress(body, MAX_RESPONSE_BYTES + 1)
        if len(body) > MAX_RESPONSE_BYTES:
            raise InputError(f"{shown(response.url)} {TOO_LARGE}")
        root = lxml.etree.fromstring(body.strip(), lxml.etree.XMLParser(resolve_entities=False))
    except (zlib.error, lxml.etree.XMLSyntaxError):
        raise InputError(f"{shown(response.url)} is not a whole XML sitemap. Check the address.") from None
    places = [urljoin(response.url, each.text.strip()) for each in root.iterfind("*/{*}loc") if each.text]
    return places, root.tag.endswith("sitemapindex")
