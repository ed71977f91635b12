"""Under `mode: replace`, stored reviews leave on the word of `complete`."""

import json
from functools import partial

import pytest

from causal_tasks.simulate.site import Reply
from causal_tasks.simulate.site_pages import render


@pytest.fixture
def replacing(night):
    return partial(night, mode="replace")


def test_every_review_is_returned_whatever_the_last_crawl_knew(site, night, replacing):
    first = night()
    site.rows = [row for row in site.rows if row["review_id"] != "r3"]
    second = replacing(first)
    assert set(second.frame["id"]) == {f"r{n}" for n in range(1, 51)} - {"r3"}
    assert (second.report["complete"], second.report["reviews"], second.report["new"]) == (True, 49, 0)
    assert len(replacing(second).frame) == 49


def test_a_capped_crawl_is_incomplete_and_promises_no_more(replacing):
    report = replacing(max_pages=4).report
    assert not report["complete"]
    assert "carry on" not in report["sentence"]


def test_a_deletion_during_the_crawl_which_hides_another_review_is_not_complete(site, replacing):
    reply = site.reply

    def delete_then_reply(path, headers):
        if path.endswith("page=2"):
            site.rows = [row for row in site.rows if row["review_id"] != "r50"]
        return reply(path, headers)

    site.reply = delete_then_reply
    found = replacing()
    assert "r40" not in set(found.frame["id"])
    assert not found.report["complete"]


@pytest.mark.parametrize("last", [Reply(404), Reply(body=b"<p>Back soon</p>")])
def test_a_count_of_one_page_does_not_excuse_a_broken_link(site, replacing, last):
    site.fixed["/a"] = Reply(body=render("rdfa", site.rows[:10], 10, "/b").encode())
    site.fixed["/b"] = Reply(body=render("rdfa", site.rows[10:20], 10, "/c").encode())
    site.fixed["/c"] = last
    assert not replacing(path="/a").report["complete"]


@pytest.mark.parametrize("gone", [Reply(404), Reply(body=b"[]")])
def test_a_page_that_has_emptied_is_believed_only_the_second_time(site, replacing, gone):
    site.fixed["/v"] = Reply(body=json.dumps(site.rows[:2]).encode())
    site.fixed["/v?page=2"] = Reply(body=json.dumps(site.rows[2:4]).encode())
    site.fixed["/v?page=3"] = gone
    again = partial(replacing, path="/v", kind="api", paging={"parameter": "page"})
    first = again()
    site.fixed["/v?page=2"] = gone
    second = again(first)
    assert [each.report["complete"] for each in (first, second, again(second))] == [True, False, True]


def test_a_listed_page_that_shows_a_notice_for_its_reviews_is_not_complete(site, replacing, publish, sitemap):
    sitemap("/map", ["/a", "/rdfa"])
    publish("/a", [{"reviewBody": "Quiet."}])
    first = replacing(path="/map", kind="sitemap")
    site.fixed["/a"] = Reply(body=b"<p>Back soon</p>")
    assert first.report["complete"]
    assert not replacing(first, path="/map", kind="sitemap").report["complete"]


@pytest.mark.parametrize(
    ("rest", "complete"),
    [({"has_more": True}, False), ({"meta": {"next_cursor": "x"}}, False), ({"next_cursor": 0}, True)],
)
def test_an_api_that_says_more_follow_is_not_complete(site, replacing, rest, complete):
    site.fixed["/v"] = Reply(body=json.dumps({"reviews": site.rows[:2], **rest}).encode())
    assert replacing(path="/v", kind="api").report["complete"] == complete
