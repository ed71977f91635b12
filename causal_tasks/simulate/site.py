"""A small review site on the loopback interface. It grows day by day, and fails on request."""

import hashlib
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import date
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import dropwhile
from typing import Any
from urllib.parse import parse_qsl, urlsplit

import pandas as pd

from causal_tasks.simulate.site_pages import Row, render


@dataclass(frozen=True)
class Reply:
    """`fault` is "cut" to drop the connection halfway, or "stall" never to answer."""

    status: int = 200
    body: bytes = b""
    headers: dict[str, str] = field(default_factory=dict)
    fault: str = ""


@dataclass
class Site:
    """Serves `/<markup>?page=N`, newest first, up to `today`. Any field may be changed while it runs.

    faults: for a page's number, how each of its next requests fails: "429", "500", "stall", "cut",
        "loop" (the first page again, under a new token) or "redesign" (no markup).
    fixed: replies by path and query, which take the place of the site's own.
    requests: the path and the headers of each request so far.
    """

    rows: list[Row]
    today: date = date.max
    page_size: int = 20
    faults: dict[int, list[str]] = field(default_factory=dict)
    fixed: dict[str, Reply] = field(default_factory=dict)
    requests: list[tuple[str, dict[str, str]]] = field(default_factory=list)
    url: str = ""

    def reply(self, target: str, headers: dict[str, str]) -> Reply:
        self.requests.append((target, headers))
        parts = urlsplit(target)
        number = dict(parse_qsl(parts.query)).get("page", "1")
        if target in self.fixed:
            return self.fixed[target]
        if parts.path == "/robots.txt":
            return Reply(body=b"User-agent: *\nDisallow: /private\n")
        if not number.isdecimal():
            return Reply(404)
        fault = queue.pop(0) if (queue := self.faults.get(int(number))) else ""
        if fault.isdecimal():
            return Reply(int(fault), headers={"Retry-After": "1"} if fault == "429" else {})
        body = self._page(parts.path, int(number), fault).encode()
        tag = f'"{hashlib.sha256(body).hexdigest()[:16]}"'
        if not fault and headers.get("If-None-Match") == tag:
            return Reply(304)
        kind = "application/json" if parts.path == "/api" else "text/html; charset=utf-8"
        return Reply(200, body, {"Content-Type": kind, "ETag": tag}, fault)

    def _page(self, path: str, number: int, fault: str) -> str:
        today = self.today.isoformat()
        rows = list(dropwhile(lambda row: row["date"] > today, self.rows))
        first = 0 if fault == "loop" else (number - 1) * self.page_size
        link = f"{path}?page={number + 1}" + (f"&token={len(self.requests)}" if fault == "loop" else "")
        more = first + self.page_size < len(rows)
        markup = "" if fault == "redesign" else path.strip("/")
        return render(markup, rows[first : first + self.page_size], len(rows), link if more else None)


def site_rows(reviews: pd.DataFrame) -> list[Row]:
    """The simulator's reviews, newest first."""
    ordered = reviews.sort_values("date", ascending=False, kind="stable")
    return ordered.assign(date=ordered["date"].dt.strftime("%Y-%m-%d")).to_dict("records")


@contextmanager
def serving(site: Site) -> Iterator[Site]:
    """Serve on a free port, which `site.url` then names."""
    closing = threading.Event()

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def handle(self) -> None:
            with suppress(ConnectionError):  # A crawler hangs up on what it refuses.
                super().handle()

        def do_GET(self) -> None:
            reply = site.reply(self.path, {name.title(): value for name, value in self.headers.items()})
            self.close_connection = reply.fault in ("cut", "stall")
            if reply.fault == "stall":
                closing.wait()
                return
            self.send_response(reply.status)
            for name, value in {"Content-Length": str(len(reply.body)), **reply.headers}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(reply.body[: len(reply.body) // 2] if reply.fault == "cut" else reply.body)

        def log_message(self, *_: Any) -> None:
            """Requests are kept in `site.requests`."""

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        site.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield site
        finally:
            closing.set()
            server.shutdown()
