"""Polite requests: one at a time, on the study's hosts, and as robots.txt allows."""

import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from importlib.metadata import version
from types import SimpleNamespace
from typing import Any

import requests
import urllib3
from protego import Protego
from requests import PreparedRequest, Response

from causal_tasks.errors import InputError
from causal_tasks.ingest.scrape.access import AGENT, MALFORMED, Access, origin, read_robots
from causal_tasks.ingest.scrape.download import Downloader
from causal_tasks.ingest.scrape.faults import Capped, Missing, OutOfBounds, SiteUnavailable
from causal_tasks.study.addresses import shown
from causal_tasks.study.web_sources import WebSource

MAX_RESPONSE_BYTES = 10_000_000
MAX_REDIRECTS = 10
MAX_RETRY_AFTER_SECONDS = 600


class Fetcher:
    def __init__(self, source: WebSource) -> None:
        self.access, self.pages, self.retries = Access(source), 0, 0
        self._source, self.downloader = source, Downloader()
        self._robots: dict[str, Protego] = {}
        self._last_request = float("-inf")
        self._deadline = time.monotonic() + 60 * source.max_minutes
        accept = "application/json" if source.api else "text/html,application/xhtml+xml"
        agent = f"{AGENT}/{version(AGENT)} ({source.contact or 'review analysis'})"
        self._headers = {"Accept": f"{accept},*/*;q=0.8", "User-Agent": agent}

    def get(
        self, url: str, validators: dict[str, str] | None = None, max_bytes: int = MAX_RESPONSE_BYTES
    ) -> Response:
        """A whole response with status 200, or 304 if the headers in `validators` show no change."""
        if self.pages >= self._source.max_pages:
            raise Capped("max_pages")
        response = self._follow_redirects(url, partial(self._send_for_page, validators or {}, max_bytes))
        self.pages += 1
        if not response.history:
            response.url = url  # Pages are remembered by their address as written, which requests tidies.
        if response.status_code == 200 or (response.status_code == 304 and validators):
            return response
        fault = f"{shown(url)} answered with status {response.status_code}."
        if response.status_code in (401, 403):
            raise InputError(f"{fault} Check the credentials, and that the site allows scraping.")
        raise (Missing if response.status_code in (404, 410) else InputError)(f"{fault} Check the address.")

    def _follow_redirects(self, url: str, send: Callable[[PreparedRequest], Response]) -> Response:
        """requests follows them and gives each to `send`, so that it is checked like the first request."""
        adapter: Any = SimpleNamespace(send=lambda request, **_: send(request))
        session = requests.Session()
        session.trust_env = False  # Otherwise it would send the passwords in ~/.netrc.
        session.max_redirects = MAX_REDIRECTS
        session.adapters = {"http://": adapter, "https://": adapter}
        try:
            return session.get(url, headers=self._headers)
        except requests.TooManyRedirects:
            raise InputError(f"{shown(url)} redirects over {MAX_REDIRECTS} times. Check it.") from None
        except requests.exceptions.InvalidSchema:
            raise OutOfBounds(f"{shown(url)} leads off the web. Check the address.") from None
        except InputError:
            raise
        except ValueError:
            raise InputError(f"{shown(url)} {MALFORMED}") from None

    def _send_for_page(
        self, validators: dict[str, str], max_bytes: int, request: PreparedRequest
    ) -> Response:
        url = self.access.without_credentials(str(request.url))
        if not self.access.allows(url):
            raise OutOfBounds(
                f"The address leads to {shown(origin(url))}, which the study does not name. "
                "Add that host to the source's `hosts` if it is to be read."
            )
        if not self._rules(url).can_fetch(url, AGENT):
            raise OutOfBounds(f"robots.txt forbids {shown(url)}. Ask the site for access, or an export.")
        request = request.copy()  # The session builds a redirect from the original, which has no credentials.
        request.url, credentials = self.access.with_credentials(url)
        request.headers.update(validators | {name: value.encode() for name, value in credentials.items()})
        return self._send_with_retries(request, url, max_bytes)

    def _send_for_robots(self, request: PreparedRequest) -> Response:
        """robots.txt is asked for with no credentials, so its redirects may lead to any host."""
        request.url = self.access.without_credentials(str(request.url))
        return self._send_with_retries(request, request.url, MAX_RESPONSE_BYTES)

    def _rules(self, url: str) -> Protego:
        """As in RFC 9309, a missing robots.txt allows everything and a failing one allows nothing."""
        if (site := origin(url)) not in self._robots:
            response = self._follow_redirects(f"{site}/robots.txt", self._send_for_robots)
            self._robots[site] = read_robots(response.content if response.status_code < 300 else b"")
        return self._robots[site]

    def _send_with_retries(self, request: PreparedRequest, url: str, max_bytes: int) -> Response:
        """urllib3's own retries would ignore `rate`, miss a cut body, and read an error page of any size."""
        self._wait_for_turn(url)
        for attempt in range(self._source.retries + 1):
            wait = max(0.5 * 2**attempt, self._interval(url))
            try:
                response = self.downloader.download(request, self._source.timeout_seconds, max_bytes)
            except (requests.Timeout, urllib3.exceptions.TimeoutError):
                fault = f"took over {self._source.timeout_seconds:g} seconds"
            except (OSError, urllib3.exceptions.HTTPError) as error:
                fault = f"could not be fetched whole ({type(error).__name__})"
            else:
                if response.status_code in (408, 429) or response.status_code >= 500:
                    fault, asked = f"answered with status {response.status_code}", _retry_after(response)
                    if asked > MAX_RETRY_AFTER_SECONDS:
                        fault += f", and asks for a wait of over {MAX_RETRY_AFTER_SECONDS} seconds"
                        break
                    wait = max(wait, asked)
                elif _cut_short(response):
                    fault = "was cut short"
                else:
                    response.url = url
                    return response
            if attempt == self._source.retries or time.monotonic() + wait > self._deadline:
                break
            self.retries += 1
            time.sleep(wait)
            self._last_request = time.monotonic()
        raise SiteUnavailable(f"{shown(url)} {fault}. Nothing of this crawl was kept. Try again later.")

    def _interval(self, url: str) -> float:
        rules, rate = self._robots.get(origin(url)), self._source.rate
        return max(1 / rate if rate else 0, (rules and rules.crawl_delay(AGENT)) or 0)

    def _wait_for_turn(self, url: str) -> None:
        turn = max(self._last_request + self._interval(url), now := time.monotonic())
        if turn > self._deadline:
            raise Capped("max_minutes")
        time.sleep(turn - now)
        self._last_request = turn


def _retry_after(response: Response) -> float:
    with suppress(urllib3.exceptions.InvalidHeader, ValueError):
        return urllib3.Retry().parse_retry_after(response.headers.get("Retry-After", ""))
    return 0


def _cut_short(response: Response) -> bool:
    """With no length and no chunks, only a missing end tag shows that the connection dropped."""
    has_length = "Content-Length" in response.headers or "Transfer-Encoding" in response.headers
    body = b"" if has_length or response.status_code != 200 else response.content.lower()
    return b"<html" in body and b"</html" not in body and b"</body" not in body
