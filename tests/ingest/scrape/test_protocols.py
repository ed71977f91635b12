"""The Link header, robots.txt and sitemaps, as their standards have them."""

import gzip
import json

import pytest

from causal_tasks.errors import InputError
from causal_tasks.ingest.scrape.access import AGENT, read_robots
from causal_tasks.ingest.scrape.responses import next_link
from causal_tasks.ingest.scrape.sitemaps import read_sitemap
from causal_tasks.simulate.site import Reply, Site, serving

HERE = "http://127.0.0.1/a"
FIFTY_MB = 52_428_800


@pytest.mark.parametrize(
    "header",
    [
        '</b;1,2>; rel="next"',
        "</b;1,2>;rel=next",
        "</b;1,2>; rel='next'",
        '</b;1,2>; rel="last next"',
        '</b;1,2>; REL="Next"',
        '</b;1,2> ; rel = "next" ; type = text/html',
        '</b;1,2>; title="one, two"; rel="next"',
        '</b;1,2>; title="a \\"b\\", <c>; rel=prev"; crossorigin; rel=next',
        '</c>; title="rel=next"; rel=prev, </b;1,2>; rel=next, </d>; rel=last',
        '</c>; rel=next; anchor="/elsewhere",, </b;1,2>; anchor="/a"; rel=next',
    ],
)
def test_the_next_link_is_found_in_every_form(header):
    assert next_link(header, HERE) == "http://127.0.0.1/b;1,2"


@pytest.mark.parametrize(
    "header",
    [
        "",
        '</b>; rel="next-archive"',
        "</b>; rel=prev; rel=next",
        '</b>; title="x, </c>; rel=next"',
        "</b>; x-rel=next",
    ],
)
def test_no_other_link_is_taken_for_the_next(header):
    assert next_link(header, HERE) is None


def test_a_crawl_follows_the_header_even_from_an_unchanged_page(site, night):
    site.fixed["/v"] = Reply(200, json.dumps(site.rows[:2]).encode(), {"ETag": '"1"'})
    site.fixed["/w"] = Reply(
        200, json.dumps(site.rows[2:5]).encode(), {"Link": '</x>; t="a, b"; rel = "Next"'}
    )
    site.fixed["/x"] = Reply(200, json.dumps(site.rows[5:6]).encode())
    first = night(path="/v", kind="api")
    site.fixed["/v"] = Reply(304, headers={"Link": '</w>; rel="last next"'})
    assert night(first, path="/v", kind="api", reread_days=30).report["reviews"] == 6


@pytest.mark.parametrize(
    ("agent", "is_ours"),
    [
        *((name, True) for name in ("whystars", "WhyStars", "whystars/0.1", "whystars # the review crawler")),
        *(
            (name, False)
            for name in ("why", "w*", "whystar", "stars", "whystars-images", "whystars2", "*bot")
        ),
    ],
)
def test_a_group_of_robots_txt_is_ours_only_if_it_names_the_whole_token(agent, is_ours):
    rules = read_robots(f"User-agent: {agent}\rDisallow: /a\r\rUser-agent: *\rDisallow: /b".encode())
    assert [rules.can_fetch(path, AGENT) for path in ("/a", "/b")] == [not is_ours, is_ours]


def test_robots_txt_is_followed_to_another_host_which_sees_no_credentials(site, night, monkeypatch):
    monkeypatch.setenv("TOKEN", "made-up-token-123")
    secrets = {"headers_from_env": {"X-Key": "TOKEN"}, "query_from_env": {"key": "TOKEN"}}
    with serving(Site([], fixed={"/rules": Reply(body=b"User-agent: *\nDisallow: /rdfa")})) as other:
        site.fixed["/robots.txt"] = Reply(301, headers={"Location": f"{other.url}/rules"})
        assert night(**secrets).report["reviews"] == 50
        with pytest.raises(InputError, match=r"robots\.txt forbids"):
            night(path="/rdfa", **secrets)
    assert [path for path, _ in other.requests] == ["/rules"] * 2
    assert "made-up" not in json.dumps(other.requests)


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_a_sitemap_may_be_50_mb_and_no_more(night, sitemap, pack):
    def padded(size):
        return lambda xml: pack(xml.replace(b"<url>", b" " * (size - len(xml)) + b"<url>"))

    sitemap("/map", ["/rdfa"], pack=padded(FIFTY_MB))
    assert night(path="/map", kind="sitemap").report["reviews"] == 50
    sitemap("/map", ["/rdfa"], pack=padded(FIFTY_MB + 1))
    with pytest.raises(InputError, match="52,428,800 bytes"):
        night(path="/map", kind="sitemap")


def test_a_sitemap_lists_its_pages_and_not_their_images():
    xml = b"<!-- a --><urlset><url><image><loc>/i</loc></image><loc> /b </loc></url></urlset>"
    assert read_sitemap(xml, HERE) == (["http://127.0.0.1/b"], False)


@pytest.mark.parametrize(
    "body", [b"", b"<html><p>Back soon</p></html>", b"<urlset><url/>", gzip.compress(b"<urlset/>")[:-9]]
)
def test_an_error_page_or_a_cut_file_is_not_an_empty_sitemap(body):
    with pytest.raises(InputError, match="not a whole XML sitemap"):
        read_sitemap(body, HERE)
