"""Where a crawl may go, by the study's hosts and by robots.txt, and who is shown its credentials."""

import os
import re
from urllib.parse import unquote_plus, urlencode, urljoin, urlsplit

from protego import Protego
from urllib3.util import parse_url

from causal_tasks.errors import InputError
from causal_tasks.study.addresses import shown
from causal_tasks.study.web_sources import WebSource

AGENT = "whystars"
MAX_ROBOTS_BYTES = 512_000
_AGENT_LINE = re.compile(r"\s*user[- ]?agent[\s:]+(\*(?![\w-])|[\w-]*)", re.I)
# A shorter value, such as an API's version, turns up in links by chance.
MIN_SECRET = 6
MALFORMED = "leads to a malformed address. Ask the site to correct it."


def absolute(link: str, page: str) -> str:
    """The whole address of a link that was found on `page`."""
    try:
        origin(address := urljoin(page, link))
    except ValueError:  # Its message may quote the address.
        raise InputError(f"{shown(page)} {MALFORMED}") from None
    return address


def origin(url: str) -> str:
    parts = urlsplit(url)
    # A host that is not in ASCII is compared in the form in which it is sent.
    host = parts.netloc.lower() if parts.netloc.isascii() else str(parse_url(url).netloc)
    return f"{parts.scheme}://{host.removesuffix(':443' if parts.scheme == 'https' else ':80')}"


def _host(url: str) -> str:
    """The host and its port, unless that is the usual one."""
    return origin(url).partition("://")[2]


class Access:
    def __init__(self, source: WebSource) -> None:
        self._trusted = {origin(url) for url in source.addresses}
        self._trusted |= {each.replace("http://", "https://") for each in self._trusted}
        further = [host if "://" in host else f"https://{host}" for host in source.hosts]
        self._hosts = {_host(url) for url in (*source.addresses, *further)}
        self._headers = {name: _credential(each) for name, each in source.headers_from_env.items()}
        self._query = {name: _credential(each) for name, each in source.query_from_env.items()}
        # A site that repeats a credential such as "Bearer abc" would repeat only its last word.
        words = [value.split()[-1] for value in (*self._headers.values(), *self._query.values())]
        self._secrets = [word for word in words if len(word) >= MIN_SECRET]

    def allows(self, url: str) -> bool:
        return urlsplit(url).scheme in ("http", "https") and _host(url) in self._hosts

    def with_credentials(self, url: str) -> tuple[str, dict[str, str]]:
        """The address and headers to send. Credentials go only to the origins of the source's addresses."""
        if origin(url) not in self._trusted:
            return url, {}
        parts = urlsplit(url)
        query = "&".join(filter(None, [parts.query, urlencode(self._query)]))
        return parts._replace(query=query).geturl(), self._headers

    def without_credentials(self, url: str) -> str:
        """A link without its fragment, or the credentials that a site has echoed in its query."""
        parts = urlsplit(url)
        kept = [
            pair
            for pair in parts.query.split("&")
            if unquote_plus(pair.partition("=")[0]) not in self._query and not self._reveals(pair)
        ]
        url = parts._replace(query="&".join(kept), fragment="").geturl()
        if self._reveals(url):
            raise InputError("The site puts a credential in the path of a link. Use `paging` to turn pages.")
        return url

    def _reveals(self, text: str) -> bool:
        return any(secret in text or secret in unquote_plus(text) for secret in self._secrets)


def read_robots(body: bytes) -> Protego:
    lines = body[:MAX_ROBOTS_BYTES].decode("utf-8-sig", "replace").splitlines()
    return Protego.parse("\n".join(map(_by_whole_token, lines)))


def _by_whole_token(line: str) -> str:
    """RFC 9309 matches whole names. Protego would obey a group for `why`, and not one for `whystars/1.0`."""
    if not (named := _AGENT_LINE.match(line)):
        return line
    return f"User-agent: {named[1] if named[1].lower() in (AGENT, '*') else 'another'}"


def _credential(variable: str) -> str:
    value = os.environ.get(variable, "").strip()
    if not value or not value.isprintable():
        raise InputError(f"The environment variable {variable} must hold a credential, on one line. Set it.")
    return value
