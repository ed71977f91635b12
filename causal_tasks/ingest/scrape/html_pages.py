"""A web page's reviews, from its markup or the study's CSS selectors, and its link to the next page."""

import re
from collections.abc import Sequence

import lxml.etree
import lxml.html
from cssselect import SelectorError
from parsel import Selector

from causal_tasks.errors import InputError
from causal_tasks.ingest.scrape.access import absolute
from causal_tasks.ingest.scrape.markup import TOO_DEEP
from causal_tasks.ingest.scrape.page import ROLES, Page, cell, refuse_too_many, stated_count
from causal_tasks.ingest.scrape.schema_org import marked_up
from causal_tasks.study.web_sources import Select

MAX_TAGS = 300_000
_NEXT = re.compile(r"\W*(?:(?:go to )?(?:next|older)(?: \d+)?(?: page| reviews)?|more reviews)\W*", re.I)
_BLOCKS = ("br", "p", "div", "li")


def read_html(text: str, url: str, select: Select, fields: Sequence[str]) -> Page:
    if text.count("<") > MAX_TAGS:
        raise InputError(f"It has over {MAX_TAGS:,} tags. Ask the site for smaller pages.")
    parser = lxml.html.HTMLParser(encoding="utf-8")
    root = lxml.etree.fromstring(text.encode(errors="replace") or b" ", parser)
    if any("depth" in error.message for error in parser.error_log):  # The parser drops the rest.
        raise InputError(TOO_DEEP)
    if root is None:
        return Page([])
    document = Selector(root=root, type="html")
    try:
        link = _next_link(document, select.next)
        page = _selected(document, select, fields) if select.review else marked_up(root, fields)
        stated = stated_count(_value(document, select.count)) or page.stated
    except RecursionError:
        raise InputError(TOO_DEEP) from None
    except SelectorError as error:
        raise InputError(f"A selector under `select` is not valid CSS: {error}. Correct it.") from None
    base = document.xpath("//base/@href").get("")
    return Page(page.reviews, stated, link and absolute(link, absolute(base, url)))


def _selected(document: Selector, select: Select, fields: Sequence[str]) -> Page:
    places = {role: getattr(select, role) for role in ROLES} | {
        name: select.fields.get(name) for name in fields
    }
    if absent := [name for name in fields if name not in select.fields]:
        raise InputError(f"The study needs '{absent[0]}'. Give its selector in `select: {{fields: ...}}`.")
    blocks = document.css(select.review or "")
    refuse_too_many(blocks)
    reviews = [{name: _value(block, css) for name, css in places.items()} for block in blocks]
    for name in ("entity", *fields):  # These may be given once, for the whole page.
        if not any(review[name] for review in reviews):
            shared = _value(document, places[name])
            reviews = [review | {name: shared} for review in reviews]
    return Page(reviews)


def _value(within: Selector, css: str | None) -> str | None:
    found = within.css(css) if css else []
    if not found:
        return None
    if isinstance(element := found[0].root, str):
        return cell(" ".join(each.get() for each in found) if "::text" in (css or "") else element)
    lines = [""]
    for event, node in lxml.etree.iterwalk(element, events=("start", "end", "comment")):
        if node.tag in _BLOCKS:
            lines.append("")
        if event == "start" and node.tag not in ("script", "style"):
            lines[-1] += node.text or ""
        elif event != "start" and node is not element:
            lines[-1] += node.tail or ""
    text = "\n".join(" ".join(line.split()) for line in lines if line.strip())
    return cell(element.get("datetime") or element.get("content") or text)


def _next_link(document: Selector, css: str | None) -> str | None:
    if css:
        links = [
            each.get() if isinstance(each.root, str) else each.attrib.get("href")
            for each in document.css(css)
        ]
    else:
        anchors = document.root.xpath("//a[@href] | //link[@href]")
        links = [each.get("href") for each in anchors if "next" in each.get("rel", "").lower().split()]
        links += [each.get("href") for each in anchors if _says_next(each)]
    usable = (link.strip() for link in links if link)
    return next((link for link in usable if link and not link.lower().startswith(("#", "javascript:"))), None)


def _says_next(anchor: lxml.html.HtmlElement) -> bool:
    labels = [" ".join(anchor.text_content().split()), anchor.get("aria-label", ""), anchor.get("title", "")]
    if not re.search(r"\w", labels[0]):  # The link is only an arrow, so its class must say what it is.
        labels += f"{anchor.get('class', '')} {anchor.getparent().get('class', '')}".split()
    return any(_NEXT.fullmatch(label[:80]) for label in labels)
