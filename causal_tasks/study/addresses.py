"""How a web address appears outside the study file.

A token in a path or a query looks like any other part of it, so neither is ever shown or stored.
"""

import hashlib
import re
import unicodedata

_HOST = re.compile(r"(?:[a-z][a-z0-9+.-]*:)?//(?:[^/?#]*@)?([\w.-]+|\[[\w:]+\])(:\d{1,5}(?![^/?#]))?", re.I)
_PAGE_NUMBER = re.compile(r"[?&]((?:page|p|offset|start)=\d{1,7})(?=[&#]|$)")
_IN_TEXT = re.compile(r"\b(?!s3:)[a-z][a-z0-9+.-]{0,20}://\S+", re.I)
_WITH_PATH = re.compile(r"https?://[^/?]*(?:/|(?=\?)).+|[/?]\S+", re.I | re.S)


def _host(address: str) -> str:
    return "".join(found.groups("")) if (found := _HOST.match(address)) else ""


def shown(address: str) -> str:
    """For messages: the host and any page number, as in `example.com/...?page=3`."""
    if address.endswith(robots := f"{_host(address)}/robots.txt"):
        return robots
    number = _PAGE_NUMBER.search(address)
    return f"{_host(address)}/...{f'?{number[1]}' if number else ''}"


def with_addresses_hidden(text: str) -> str:
    """A message that may quote addresses, with each as `shown` gives it. Those in s3:// hold no token."""
    return _IN_TEXT.sub(lambda found: shown(found[0]), text)


def alias(address: str) -> str:
    """A lasting name for it: the host and a digest, as in `example.com/~5f1d0c6b9a3e7d42`."""
    digest = hashlib.sha256(unicodedata.normalize("NFC", address).encode()).hexdigest()
    return f"{_host(address)}/~{digest[:16]}".removeprefix("/")


def storable(name: str) -> str:
    """A site's name for a review or an entity, or its alias if it is an address. Twice is as once."""
    return alias(name) if _WITH_PATH.fullmatch(name) else name
