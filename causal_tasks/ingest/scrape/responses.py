"""A response as a page of reviews."""

import re
from collections.abc import Sequence
from dataclasses import replace
from urllib.parse import urljoin

from scrapy.http import Response
from w3lib.encoding import html_to_unicode
from w3lib.url import add_or_replace_parameter, url_query_parameter

from causal_tasks.errors import InputError
from causal_tasks.ingest.scrape.fetch import header
from causal_tasks.ingest.scrape.html_pages import read_html
from causal_tasks.ingest.scrape.json_pages import read_json
from causal_tasks.ingest.scrape.link_header import next_link
from causal_tasks.ingest.scrape.page import Page
from causal_tasks.study.addresses import shown
from causal_tasks.study.web_sources import Paging, WebSource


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
    return replace(page, next=urljoin(url, page.next) if page.next else next_in_header(response))


def next_in_header(response: Response) -> str | None:
    return next_link(b",".join(response.headers.getlist("Link")).decode("latin-1"), response.url)


def _turned(url: str, page: Page, paging: Paging) -> str | None:
    if paging.by == "cursor":
        return page.next and add_or_replace_parameter(url, paging.parameter, page.next)
    first, step = (1, 1) if paging.by == "page" else (0, len(page.reviews))
    now = url_query_parameter(url, paging.parameter) or str(first)
    if not now.isdecimal():
        raise InputError(f"In {shown(url)}, '{paging.parameter}' is not a number. Correct `paging`.")
    return add_or_replace_parameter(url, paging.parameter, str(int(now) + step)) if page.reviews else None
