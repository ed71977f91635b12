import gzip
import json
import time
from datetime import date, timedelta

import pytest

from causal_tasks.errors import InputError
from causal_tasks.simulate.site import Reply, Site, serving
from causal_tasks.simulate.site_pages import render
from causal_tasks.study import build_study

TOKEN = "made-up-token-123"


def day(number):
    return date(2024, 1, 1) + timedelta(number)


def ids(*crawls):
    return {int(name[1:]) for each in crawls for name in each.frame["id"]}


def test_later_nights_fetch_what_is_new_and_reread_a_window(site, night):
    first = night()
    assert ids(first) == set(range(1, 51))
    assert (first.report["reviews"], first.report["stated"], first.report["complete"]) == (50, 50, True)
    assert "Reviewer" not in first.frame.to_csv() + json.dumps([first.state, first.report])
    assert all(headers["User-Agent"].startswith("whystars/") for _, headers in site.requests)

    quiet = night(first)
    assert quiet.frame.empty
    assert (quiet.report["pages"], quiet.report["unchanged_pages"]) == (1, 1)

    site.today = day(55)
    next(row for row in site.rows if row["review_id"] == "r32")["text"] = "Edited."
    later = night(quiet, reread_days=20)
    assert (later.report["new"], later.report["pages"], later.report["ended"]) == (5, 3, "nothing_new")
    assert "Edited." in set(later.frame["text"])


def test_a_site_that_lists_oldest_first_is_read_to_its_end(site, night):
    def publish(rows):
        site.fixed["/a"] = Reply(body=render("rdfa", rows[:10], 0, "/b").encode())
        site.fixed["/b"] = Reply(body=render("rdfa", rows[10:], 0, None).encode())

    publish(site.rows[::-1][:15])
    first = night(path="/a")
    publish(site.rows[::-1][:18])
    assert night(first, path="/a").report["new"] == 3


def test_passing_faults_are_retried_and_retry_after_is_honoured(site, night):
    site.faults = {1: ["429"], 2: ["500"], 3: ["cut"], 4: ["stall"]}
    times, reply = [], site.reply
    site.reply = lambda *request: (times.append(time.monotonic()), reply(*request))[1]
    found = night(retries=2, timeout_seconds=1)
    assert ids(found) == set(range(1, 51))
    assert found.report["retries"] >= 4
    assert times[2] - times[1] >= 1


@pytest.mark.parametrize("fault", ["500", "cut", "stall", "redesign", "404"])
def test_a_lasting_fault_stops_the_crawl(site, night, fault):
    site.faults = {3: [fault] * 3}
    with pytest.raises(InputError, match="page=3") as caught:
        night(timeout_seconds=1)
    assert isinstance(caught.value, ConnectionError) == (fault in ("500", "cut", "stall"))


def test_looping_pages_are_reported_and_the_gap_is_filled_later(site, night):
    site.faults = {3: ["loop"] * 99}
    first = night()
    assert (first.report["ended"], first.report["complete"], first.report["reviews"]) == ("loop", False, 20)
    site.faults = {}
    assert ids(first, night(first)) == set(range(1, 51))


def test_a_capped_crawl_says_so_and_carries_on(site, night):
    first = night(max_pages=4)
    assert not first.report["complete"]
    assert "incomplete" in first.report["sentence"]
    site.today = day(53)
    second = night(first, max_pages=4)
    assert ids(first, second) == set(range(1, 54))
    assert second.report["complete"]


def test_fewer_reviews_than_stated_is_not_complete_and_namesakes_stay_apart(site, night):
    same = {"entity": "Inn", "date": "2024-01-01", "rating": 5, "text": "Great!"}
    rows = [same, same, same | {"author": "Jo"}, same | {"author": "Jo", "text": "Fine."}]
    site.fixed["/few"] = Reply(body=render("microdata", rows, 900, None).encode())
    report = night(path="/few").report
    assert (report["reviews"], report["stated"], report["complete"]) == (4, 900, False)


@pytest.mark.parametrize("robots", [Reply(body=b"User-agent: whystars\nDisallow: /json"), Reply(503)])
def test_nothing_is_fetched_unless_robots_txt_allows_it(site, night, robots):
    site.fixed["/robots.txt"] = robots
    with pytest.raises(InputError, match=r"robots\.txt"):
        night()
    assert [path for path, _ in site.requests] == ["/robots.txt"]


def test_requests_are_spaced_by_the_rate(site, night):
    times, reply = [], site.reply
    site.reply = lambda *request: (times.append(time.monotonic()), reply(*request))[1]
    start = time.monotonic()
    night(rate=2, max_pages=3)
    assert times[-1] - start >= 1.5


def test_another_host_is_read_only_if_named_and_never_sees_credentials(site, night, monkeypatch):
    monkeypatch.setenv("TOKEN", TOKEN)
    secrets = {"headers_from_env": {"X-Key": "TOKEN"}, "query_from_env": {"key": "TOKEN"}}
    with serving(Site(site.rows)) as other:
        site.fixed[f"/moved?key={TOKEN}"] = Reply(302, headers={"Location": f"{other.url}/api?k={TOKEN}"})
        with pytest.raises(InputError, match="`hosts`") as caught:
            night(path="/moved", kind="api", **secrets)
        assert not other.requests
        found = night(path="/moved", kind="api", hosts=[other.url], **secrets)
    assert len(found.frame) == 80
    assert site.requests[-1][1]["X-Key"] == TOKEN
    assert TOKEN not in json.dumps([other.requests, found.state, found.report, str(caught.value)])


def test_an_api_is_paged_by_cursor(site, night):
    for target, rows, cursor in [("/v", site.rows[:2], "x"), ("/v?after=x", site.rows[2:3], None)]:
        site.fixed[target] = Reply(body=json.dumps({"found": rows, "meta": {"after": cursor}}).encode())
    select, paging = {"review": "found", "next": "meta.after"}, {"parameter": "after", "by": "cursor"}
    assert ids(night(path="/v", kind="api", select=select, paging=paging)) == {80, 79, 78}


def test_a_sitemap_may_be_gzipped_nested_and_list_other_pages(site, night, sitemap):
    sitemap("/map", ["/map.gz"], "sitemapindex", "sitemap")
    sitemap("/map.gz", ["/about", "/rdfa?page=2", "/rdfa"], pack=gzip.compress)
    site.fixed["/about"] = Reply(body=b"<p>About us</p>")
    report = night(path="/map", kind="sitemap").report
    assert (report["reviews"], report["stated"], report["complete"]) == (50, 50, True)


@pytest.mark.parametrize("packed", [False, True])
def test_a_response_past_the_limit_is_refused(site, night, packed):
    body = b" " * 10_000_001
    site.fixed["/big"] = (
        Reply(200, gzip.compress(body), {"Content-Encoding": "gzip"}) if packed else Reply(200, body)
    )
    with pytest.raises(InputError, match="10,000,000 bytes"):
        night(path="/big")


@pytest.mark.parametrize(
    "source",
    [
        {"api": f"http://me:{TOKEN}@127.0.0.1/"},
        {"api": f"http://127.0.0.1/?api_key={TOKEN}"},
        {"api": "http://127.0.0.1/", "headers_from_env": {"X-Key": TOKEN}},
    ],
)
def test_a_credential_in_the_study_is_refused_without_being_repeated(source):
    with pytest.raises(InputError, match="environment variable") as caught:
        build_study({"name": "study", "sources": [source]})
    assert TOKEN not in str(caught.value)
