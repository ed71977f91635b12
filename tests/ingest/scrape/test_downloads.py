"""What a site can do to a single request: trickle, redirect, mislead, or ask for too long a wait."""

import copy
import gzip
import logging
import socket
import threading
import time
from contextlib import contextmanager, suppress

import pytest

from causal_tasks.errors import InputError
from causal_tasks.ingest.scrape import SiteUnavailable
from causal_tasks.ingest.scrape.access import Access
from causal_tasks.simulate.site import Reply
from causal_tasks.study.web_sources import WebSource

TOKEN = "plainword"
OK = b"HTTP/1.1 200 OK\r\n"


@contextmanager
def raw_site(start, repeated=b"", pause=0.0):
    """A site with no robots.txt. For a page it sends `start`, and then `repeated` without end."""

    def serve():
        with suppress(OSError):
            with server.accept()[0] as client:
                client.recv(65536)
                client.sendall(b"HTTP/1.1 404 Not Found\r\nConnection: close\r\nContent-Length: 0\r\n\r\n")
            with server.accept()[0] as client:
                client.recv(65536)
                client.sendall(start)
                while repeated:
                    time.sleep(pause)
                    client.sendall(repeated)

    with socket.create_server(("127.0.0.1", 0)) as server:
        threading.Thread(target=serve, daemon=True).start()
        yield f"http://127.0.0.1:{server.getsockname()[1]}/{TOKEN}"


@pytest.mark.parametrize("start", [OK + b"X-Slow: ", OK + b"\r\n", OK + b"Content-Length: 9999\r\n\r\n"])
def test_a_response_that_trickles_is_stopped_at_the_time_limit(night, start):
    began = time.monotonic()
    with raw_site(start, b"a", pause=0.05) as url, pytest.raises(SiteUnavailable, match=r"over 0\.5 seconds"):
        night(pages=url, timeout_seconds=0.5)
    assert time.monotonic() - began < 3


@pytest.mark.parametrize(
    ("start", "repeated"),
    [
        (OK + b"Content-Length: 10000001\r\n\r\n", b""),
        (OK + b"Transfer-Encoding: chunked\r\n\r\n", b"10000\r\n" + b" " * 0x10000 + b"\r\n"),
        (OK + b"Content-Encoding: gzip\r\n\r\n", gzip.compress(b"") * 5000),
        (b"HTTP/1.1 302 Found\r\nLocation: /b\r\n\r\n", b" " * 65536),
        (b"HTTP/1.1 503 Busy\r\n\r\n", b" " * 65536),
    ],
    ids=["stated", "chunked", "unpacks to nothing", "redirect", "error page"],
)
def test_an_endless_response_is_refused_at_the_size_limit(night, start, repeated):
    with raw_site(start, repeated) as url, pytest.raises(InputError, match="10,000,000 bytes"):
        night(pages=url)


def test_a_page_with_no_length_and_no_end_tag_was_cut(night):
    with raw_site(OK + b"\r\n<html><p>") as url, pytest.raises(SiteUnavailable, match="cut short"):
        night(pages=url)


def test_a_304_has_no_body_even_if_it_claims_chunks(night):
    start = b"HTTP/1.1 304 Not Modified\r\nTransfer-Encoding: chunked\r\n\r\n"
    with raw_site(start) as url, pytest.raises(InputError, match="status 304"):
        night(pages=url)


def test_a_refused_connection_is_not_called_slow(night):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        with pytest.raises(SiteUnavailable, match="could not be fetched"):
            night(pages=f"http://127.0.0.1:{unused.getsockname()[1]}/")


def test_a_wait_of_over_ten_minutes_is_refused_at_once(site, night):
    site.fixed["/a"] = Reply(429, headers={"Retry-After": "601"})
    with pytest.raises(SiteUnavailable, match="asks for a wait"):
        night(path="/a", retries=3)
    assert len(site.requests) == 2


def test_ten_redirects_are_followed_and_no_more(site, night, publish):
    site.fixed |= {f"/{n}": Reply(302, headers={"Location": f"/{n - 1}"}) for n in range(1, 12)}
    publish("/0", [{"reviewBody": "Quiet."}])
    assert night(path="/10").report["reviews"] == 1
    with pytest.raises(InputError, match="redirects over 10 times"):
        night(path="/11")


@pytest.mark.parametrize(
    "reply",
    [
        Reply(200, b"", {"Link": f"<http://[{TOKEN}/>; rel=next"}),
        Reply(302, b"", {"Location": f"http://[{TOKEN}/"}),
        Reply(302, b"", {"Location": f"http://[{TOKEN}]/"}),
        Reply(200, f'<a href="http://[{TOKEN}/">Next</a>'.encode()),
    ],
)
def test_a_malformed_address_from_the_site_names_the_source(site, night, reply):
    site.fixed["/a"] = reply
    with pytest.raises(InputError, match=r"Inn, address 1: .* malformed address") as caught:
        night(path="/a", name="Inn")
    assert TOKEN not in str(caught.value)


def test_the_libraries_log_no_address_even_when_debugging(night, caplog):
    caplog.set_level(logging.DEBUG)
    with raw_site(OK + b"not a header\r\n\r\n") as url, pytest.raises(InputError, match="no reviews"):
        night(pages=url)
    logging.getLogger("urllib3.connectionpool").debug("after the crawl")
    assert caplog.messages == ["after the crawl"]


def test_neither_cookies_nor_netrc_passwords_are_sent(site, night, tmp_path, monkeypatch):
    (tmp_path / "netrc").write_text("default login me password made-up")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    site.fixed["/a"] = Reply(302, headers={"Location": "/rdfa", "Set-Cookie": "visitor=1"})
    night(path="/a")
    assert not any({"Cookie", "Authorization"} & headers.keys() for _, headers in site.requests)


def test_a_host_outside_ascii_is_allowed_in_the_form_in_which_it_is_sent():
    assert Access(WebSource(pages="https://bücher.example/a")).allows("https://xn--bcher-kva.example/b")


def test_a_crawl_leaves_the_state_that_it_was_given_unchanged(site, night):
    first = night()
    state, site.today = copy.deepcopy(first.state), site.today.replace(year=2025)
    assert night(first).report["new"] == 30
    assert first.state == state
