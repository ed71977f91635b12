"""What a response says: its reviews, its link to the next page, and how to ask whether it has changed."""

import re
from collections.abc import Sequence
from dataclasses import replace
from email.utils import parsedate_tz
from urllib.parse import urldefrag

from requests import Response
from w3lib.encoding import html_to_unicode
from w3lib.url import add_or_replace_parameter, url_query_parameter

from causal_tasks.errors import InputError
from causal_tasks.ingest.scrape.access import absolute
from causal_tasks.ingest.scrape.html_pages import read_html
from causal_tasks.ingest.scrape.json_pages import read_json
from causal_tasks.ingest.scrape.page import Page
from causal_tasks.study.addresses import shown
from causal_tasks.study.web_sources import Paging, WebSource

_QUOTED = r'"(?:[^"\\]|\\.)*"'
_LINK = re.compile(rf"<([^<>]*)>((?:{_QUOTED}|[^,<])*)")
_PARAMETER = re.compile(rf"([^\s;=]+)\s*(?:=\s*({_QUOTED}|[^;]*))?")


def read_page(response: Response, source: WebSource, fields: Sequence[str]) -> Page:
    """The page's `next` is a whole address, however the response gave it."""
    url, text = response.url, html_to_unicode(response.headers.get("Content-Type"), response.content)[1]
    try:
        if source.api:
            page = read_json(text, source.select, fields)
        else:
            page = read_html(text, url, source.select, fields)
    except InputError as error:
        raise type(error)(f"{shown(url)} cannot be read. {error}") from None
    if source.paging:
        return replace(page, next=_next_by_paging(url, page, source.paging))
    if source.api and page.next and not re.search(r"[/?]", page.next):
        raise InputError(f"{shown(url)} names its next page with no link. Set the source's `paging`.")
    link = absolute(page.next, url) if page.next else next_link(response.headers.get("Link", ""), url)
    return replace(page, next=link)


def next_link(header: str, url: str) -> str | None:
    """Reads a `Link` header (RFC 8288). The parser in requests trips on quoted commas and bare parameters."""
    for target, rest in _LINK.findall(header):
        # If a parameter is repeated, its first value counts.
        given = {name.lower(): value.strip("\"' \t") for name, value in reversed(_PARAMETER.findall(rest))}
        about_this_page = urldefrag(absolute(given.get("anchor", ""), url)).url == url
        if about_this_page and "next" in given.get("rel", "").lower().split():
            return absolute(target.strip(), url)
    return None


def validators_of(response: Response) -> dict[str, str]:
    """The headers with which a later request asks whether this response has changed."""
    if tag := response.headers.get("ETag"):
        return {"If-None-Match": tag}
    modified, sent = (parsedate_tz(response.headers.get(name)) for name in ("Last-Modified", "Date"))
    # A page could change again within the second in which it was sent.
    return {"If-Modified-Since": response.headers["Last-Modified"]} if modified and modified != sent else {}


def _next_by_paging(url: str, page: Page, paging: Paging) -> str | None:
    if paging.by == "cursor":
        return page.next and add_or_replace_parameter(url, paging.parameter, page.next)
    first, step = (1, 1) if paging.by == "page" else (0, len(page.reviews))
    now = url_query_parameter(url, paging.parameter) or str(first)
    if not now.isdecimal():
        raise InputError(f"In {shown(url)}, '{paging.parameter}' is not a number. Correct `paging`.")
    return add_or_replace_parameter(url, paging.parameter, str(int(now) + step)) if page.reviews else None
