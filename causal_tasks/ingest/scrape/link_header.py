"""The `Link` header of RFC 8288. The parser in `requests` trips on quoted commas and on bare parameters."""

import re
from urllib.parse import urldefrag, urljoin

_QUOTED = r'"(?:[^"\\]|\\.)*"'
_LINK = re.compile(rf"<([^<>]*)>((?:{_QUOTED}|[^,<])*)")
_PARAMETER = re.compile(rf"([^\s;=]+)\s*(?:=\s*({_QUOTED}|[^;]*))?")


def next_link(header: str, url: str) -> str | None:
    """The address of the page after `url`. `header` holds all of its `Link` lines, joined by commas."""
    for target, rest in _LINK.findall(header):
        # Of a repeated parameter, the first counts.
        given = {name.lower(): value.strip("\"' \t") for name, value in reversed(_PARAMETER.findall(rest))}
        about_this_page = urldefrag(urljoin(url, given.get("anchor", ""))).url == url
        if about_this_page and "next" in given.get("rel", "").lower().split():
            return urljoin(url, target.strip())
    return None
