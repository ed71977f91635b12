"""One request and its whole response, within a limit on time and a limit on size."""

import http.client
import socket
import ssl
import time
from functools import cache
from io import BufferedReader, BytesIO
from typing import Any
from urllib.parse import urlsplit

import urllib3
from requests import PreparedRequest, Response
from requests.adapters import HTTPAdapter
from requests.utils import get_environ_proxies

from causal_tasks.ingest.scrape.faults import too_large


class Downloader(HTTPAdapter):
    def download(self, request: PreparedRequest, seconds: float, max_bytes: int) -> Response:
        url, system = str(request.url), ssl.get_default_verify_paths()
        local = urlsplit(url).hostname in ("127.0.0.1", "localhost", "::1")
        timeout: Any = urllib3.Timeout(total=seconds)  # requests accepts this, though its types omit it.
        response = self.send(
            request,
            timeout=timeout,
            verify=system.cafile or system.capath or True,
            proxies={} if local else get_environ_proxies(url),
        )
        with response.raw as sent:
            packed = _read(sent, url, max_bytes, unpack=False)
        encoding = {"Content-Encoding": response.headers.get("Content-Encoding", "")}
        body = urllib3.HTTPResponse(packed, encoding, response.status_code, preload_content=False)
        response.raw = _read(body, url, max_bytes, unpack=True)
        return response

    def get_connection_with_tls_context(self, *args: Any, **kwargs: Any) -> Any:
        pool: Any = super().get_connection_with_tls_context(*args, **kwargs)
        pool.ConnectionCls = _with_deadline(type(pool).ConnectionCls)
        return pool


def _read(response: urllib3.HTTPResponse, url: str, max_bytes: int, unpack: bool) -> BytesIO:
    if (response.length_remaining or 0) > max_bytes:
        raise too_large(url, max_bytes)
    if response.status == 304 and response.chunked:  # It has no body, but urllib3 would wait for one.
        return BytesIO()
    body = bytearray()
    for chunk in response.stream(decode_content=unpack):
        body += chunk
        if len(body) > max_bytes:
            raise too_large(url, max_bytes)
    return BytesIO(body)


@cache
def _with_deadline(connection: type) -> type:
    return type(connection.__name__, (connection,), {"response_class": _ResponseWithDeadline})


class _ResponseWithDeadline(http.client.HTTPResponse):
    """A socket's time-out starts again at every byte, so a site that trickles would never reach it.

    Here the time-out covers the whole response, including its headers.
    """

    def __init__(self, sock: socket.socket, *args: Any, **kwargs: Any) -> None:
        super().__init__(sock, *args, **kwargs)
        raw: Any = self.fp.detach()
        read, deadline = raw.readinto, time.monotonic() + (sock.gettimeout() or 0)

        def read_in_time(buffer: memoryview) -> int:
            if (seconds_left := deadline - time.monotonic()) <= 0:
                raise TimeoutError
            sock.settimeout(seconds_left)
            return read(buffer)

        raw.readinto = read_in_time
        self.fp = BufferedReader(raw)
