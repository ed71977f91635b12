"""schema.org items in JSON-LD, microdata and RDFa, all in the shape of JSON-LD. No context is fetched."""

import re
from typing import Any

from extruct.jsonld import JsonLdExtractor
from extruct.w3cmicrodata import MicrodataExtractor
from lxml.html import HtmlElement

from causal_tasks.errors import InputError
from causal_tasks.ingest.scrape.page import MAX_DEPTH, cell

Item = dict[str, Any]

MAX_OBJECTS = 100_000
MAX_PROPERTIES = 20_000
TOO_DEEP = f"It is nested over {MAX_DEPTH} levels deep. Leave it out."


def json_ld(root: HtmlElement) -> list[Any]:
    items, scripts = [], root.xpath("//script[contains(@type, 'ld+json')]")
    for script in scripts:
        script.set("type", "application/ld+json")
        script.text = re.sub(r"^\W*<!\[CDATA\[(\s*\*/)?", "", (script.text or "").strip())
        script.text = re.sub(r"(//|/\*)? ?\]\]>\s?(\*/)?$", "", script.text)
        try:
            items += JsonLdExtractor().extract_items(script)
        except ValueError:
            if "reviewRating" in script.text:  # Other broken scripts are no concern of ours.
                raise InputError("Its reviews are not valid JSON-LD. Read them with `select`.") from None
    if sum(script.text.count("{") for script in scripts) > MAX_OBJECTS:
        raise InputError(f"It has over {MAX_OBJECTS:,} JSON-LD objects. Ask the site for smaller pages.")
    return _plain(items, 0)


def microdata(root: HtmlElement) -> list[Any]:
    """Microdata and RDFa. RDFa is rewritten as microdata, which keeps the reviews in the page's order."""
    if root.xpath("count(//*[@itemprop or @property or @itemscope or @typeof])") > MAX_PROPERTIES:
        raise InputError(f"It marks up over {MAX_PROPERTIES:,} elements. Ask the site for smaller pages.")
    if root.xpath("boolean(//*[@typeof])"):
        _rewrite_rdfa(root)
    for element in root.xpath("//*[@itemprop]"):
        # A link's text is the name that is meant, and a <time> often has no attribute.
        if element.tag == "a" or (element.tag == "time" and not element.get("datetime")):
            element.tag = "span"
        if not len(element) and not element.get("content"):  # Spares the extractor its slow path.
            element.set("content", re.sub(r"[\s\x00-\x1f\ufffe\uffff]+", " ", element.text or ""))
    return _plain(MicrodataExtractor().extract_items(root, ""), 0)


def _rewrite_rdfa(root: HtmlElement) -> None:
    for element in root.xpath("//*[(@typeof or @property) and not(@itemscope or @itemprop)]"):
        name = element.get("property")
        if (kind := element.get("typeof")) is not None:
            element.set("itemscope", "")
            element.set("itemtype", kind)
            element.set("itemid", element.get("resource") or element.get("about") or "")
            name = name or element.get("rel") or next(iter(element.xpath("../@rel")), None)
        if name:
            element.set("itemprop", name)


def _plain(value: Any, depth: int) -> Any:
    """The value with no prefixes on names and no wrappers around values. "@id" becomes "id"."""
    if depth > MAX_DEPTH:
        raise InputError(TOO_DEEP)
    if isinstance(value, list):
        return [_plain(each, depth + 1) for each in value]
    if not isinstance(value, dict):
        return value
    if "@value" in value:
        return value["@value"]
    if isinstance(value.get("properties"), dict):
        value = {"type": value.get("type"), "id": value.get("id"), **value["properties"]}
    item = {term(name): _plain(each, depth + 1) for name, each in value.items() if name != "@context"}
    return item | {"type": value["@type"]} if "@type" in value else item


def term(name: str) -> str:
    """A name without its vocabulary's address or prefix, as `Review` for `schema:Review`."""
    return name.rpartition("/")[2].rpartition(":")[2].removeprefix("@")


def text_of(item: Item, *names: str) -> str | None:
    for name in names:
        value = first(item.get(name))
        if text := cell(value.get("value") or value.get("name") if isinstance(value, dict) else value):
            return text
    return None


def listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def first(value: Any) -> Any:
    return next(iter(listed(value)), None)
