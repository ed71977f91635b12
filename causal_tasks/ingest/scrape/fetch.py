"""Polite requests through Scrapy's downloader: one at a time, on the study's hosts, as robots.txt allows."""

import asyncio
import os
import time
from collections.abc import Awaitable, Callable
from email.utils import mktime_tz, parsedate_tz
from importlib.metadata import version
from typing import Any
from urllib.parse import urljoin, urlsplit

from protego import Protego
from scrapy import Request
from scrapy.exceptions import DownloadCancelledError, DownloadTimeoutError, IgnoreRequest
from scrapy.http import Response

from causal_tasks.errors import InputError
from causal_tasks.ingest.scrape.access import Access, origin
from causal_tasks.ingest.scrape.faults import Capped, Missing, OutOfBounds, SiteUnavailable, too_large
from causal_tasks.ingest.scrape.robots import AGENT, read_robots
from causal_tasks.study.addresses import shown
from causal_tasks.study.web_sources import WebSource

MAX_RESPONSE_BYTES = 10_000_000
MAX_REDIRECTS = 10
MAX_RETRY_AFTER_SECONDS = 600
REDIRECTS = (301, 302, 303, 307, 308)


def scrapy_settings(source: WebSource) -> dict[str, Any]:
    """Redirects, retries and robots.txt are left to `Fetcher`: Scrapy's own skip a page that fails."""
    kept = (
        "downloadtimeout.DownloadTimeout",
        "useragent.UserAgent",
        "httpcompression.HttpCompression",
        "httpproxy.HttpProxy",
    )
    return {
        "DOWNLOADER_MIDDLEWARES_BASE": {
            f"scrapy.downloadermiddlewares.{name}Middleware": place for place, name in enumerate(kept)
        },
        "EXTENSIONS_BASE": {},  # Two of them listen on a port.
        "TELNETCONSOLE_ENABLED": False,
        "REMOTE_CONTROL_ENABLED": False,
        "LOG_ENABLED": False,
        "USER_AGENT": f"{AGENT}/{version(AGENT)} ({source.contact or 'review analysis'})",
        "DOWNLOAD_TIMEOUT": source.timeout_seconds,
        "DOWNLOAD_VERIFY_CERTIFICATES": True,
        "RESPONSE_MAX_ACTIVE_SIZE": 0,
    }


def header(response: Response, name: str) -> str:
    return (response.headers.get(name) or b"").decode("latin-1")


def validators_of(response: Response) -> dict[str, str]:
    """The headers that ask whether it has changed."""
    if tag := header(response, "ETag"):
        return {"If-None-Match": tag}
    modified, sent = (parsedate_tz(header(response, name)) for name in ("Last-Modified", "Date"))
    # A page could change again within the second in which it was sent.
    return {"If-Modified-Since": header(response, "Last-Modified")} if modified and modified != sent else {}


class Fetcher:
    def __init__(self, source: WebSource, download: Callable[[Request], Awaitable[Response]]) -> None:
        self.access, self.pages, self.retries = Access(source), 0, 0
        self._source, self._download = source, download
        self._robots: dict[str, Protego] = {}
        self._last = float("-inf")
        self._deadline = time.monotonic() + 60 * source.max_minutes
        self._parent = os.getppid()

    async def get(
        self, url: str, validators: dict[str, str] | None = None, limit: int = MAX_RESPONSE_BYTES
    ) -> Response:
        """A whole response with status 200, or 304 where `validators` still hold. `limit` is in bytes."""
        if self.pages >= self._source.max_pages:
            raise Capped("max_pages")
        response = await self._follow(url, validators or {}, limit, is_page=True)
        self.pages += 1
        if response.status == 200 or (response.status == 304 and validators):
            return response
        fault = f"{shown(url)} answered with status {response.status}."
        if response.status in (401, 403):
            raise InputError(f"{fault} Check the credentials, and that the site allows scraping.")
        raise (Missing if response.status in (404, 410) else InputError)(f"{fault} Check the address.")

    async def _follow(self, url: str, validators: dict[str, str], limit: int, is_page: bool) -> Response:
        """robots.txt is no page: it is asked for with no credentials, and followed to any host."""
        first = url
        for _ in range(MAX_REDIRECTS + 1):
            if urlsplit(url).scheme not in ("http", "https"):
                raise OutOfBounds(f"{shown(first)} leads off the web. Check the address.")
            if is_page and not self.access.allows(url):
                raise OutOfBounds(
                    f"{shown(first)} leads to {shown(origin(url))}, which the study does not name. "
                    "Add that host to the source's `hosts` if it is to be read."
                )
            if is_page and not (await self._rules(url)).can_fetch(url, AGENT):
                raise OutOfBounds(f"robots.txt forbids {shown(url)}. Ask the site for access, or an export.")
            response = await self._persist(url, validators, limit, is_page)
            if response.status not in REDIRECTS or not header(response, "Location"):
                return response.replace(url=url)
            url = self.access.unsigned(urljoin(url, header(response, "Location")))
        raise InputError(f"{shown(first)} redirects more than {MAX_REDIRECTS} times. Check the address.")

    async def _rules(self, url: str) -> Protego:
        """As in RFC 9309, a missing robots.txt allows everything and a failing one allows nothing."""
        if (site := origin(url)) not in self._robots:
            response = await self._follow(f"{site}/robots.txt", {}, MAX_RESPONSE_BYTES, is_page=False)
            self._robots[site] = read_robots(response.body if 200 <= response.status < 300 else b"")
        return self._robots[site]

    async def _persist(self, url: str, validators: dict[str, str], limit: int, is_page: bool) -> Response:
        address, credentials = self.access.signed(url) if is_page else (url, {})
        accept = "application/json" if self._source.api else "text/html,application/xhtml+xml"
        headers = {"Accept": f"{accept},*/*;q=0.8", **validators, **credentials}
        local = urlsplit(url).hostname in ("127.0.0.1", "localhost", "::1")
        meta = {"download_maxsize": limit} | ({"proxy": None} if local else {})
        await self._take_turn(url)
        for attempt in range(self._source.retries + 1):
            wait = max(0.5 * 2**attempt, self._interval(url))
            try:
                response = await self._download(Request(address, headers=headers, meta=meta))
            except (DownloadCancelledError, IgnoreRequest):
                raise too_large(url, limit) from None
            except DownloadTimeoutError:
                fault = f"took over {self._source.timeout_seconds:g} seconds"
            except Exception as error:
                fault = f"could not be fetched whole ({type(error).__name__})"
            else:
                if response.status in (408, 429) or response.status >= 500:
                    fault, asked = f"answered with status {response.status}", _retry_after(response)
                    if asked > MAX_RETRY_AFTER_SECONDS:
                        fault += f", and asks for a wait of {asked:,.0f} seconds"
                        break
                    wait = max(wait, asked)
                elif _cut_short(response):
                    fault = "was cut short"
                else:
                    return response
            if attempt == self._source.retries or time.monotonic() + wait > self._deadline:
                break
            self.retries += 1
            await asyncio.sleep(wait)
            self._last = time.monotonic()
        raise SiteUnavailable(f"{shown(url)} {fault}. Nothing of this crawl was kept. Try again later.")

    def _interval(self, url: str) -> float:
        rules, rate = self._robots.get(origin(url)), self._source.rate
        return max(1 / rate if rate else 0, (rules and rules.crawl_delay(AGENT)) or 0)

    async def _take_turn(self, url: str) -> None:
        turn = max(self._last + self._interval(url), now := time.monotonic())
        if turn > self._deadline or os.getppid() != self._parent:  # An orphan stops too.
            raise Capped("max_minutes")
        if turn > now:
            await asyncio.sleep(turn - now)
        self._last = turn


def _retry_after(response: Response) -> float:
    value = header(response, "Retry-After").strip()
    if moment := parsedate_tz(value):
        return mktime_tz(moment) - time.time()
    return float(value) if value.replace(".", "", 1).isdecimal() else 0


def _cut_short(response: Response) -> bool:
    """With no length and no chunks, only a missing end tag shows that the connection dropped."""
    body = response.body.lower() if "partial" in response.flags and response.status == 200 else b""
    return b"<html" in body and b"</html" not in body and b"</body" not in body
