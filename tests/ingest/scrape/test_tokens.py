"""A token in a source's address reaches the site, and nothing else."""

import hashlib
import json
import logging
import re

import pytest

from causal_tasks.errors import InputError
from causal_tasks.ingest.scrape.identity import entity_at
from causal_tasks.runners.orders import Order, placed
from causal_tasks.simulate.site import Reply
from causal_tasks.snapshots.ingest import ingest
from causal_tasks.snapshots.reviews import load_reviews
from causal_tasks.store import open_store
from causal_tasks.study import build_study
from causal_tasks.study.addresses import shown, storable, with_addresses_hidden
from causal_tasks.study.web_sources import WebSource

TOKEN = "plainword"
PATHS = [f"/{TOKEN}/a", f"/a?token={TOKEN}", f"/a?{TOKEN}", f"/a;key={TOKEN}"]


def files_in(home):
    return b"".join(path.read_bytes() for path in home.rglob("*") if path.is_file()).decode("latin-1")


@pytest.mark.parametrize("path", PATHS)
def test_a_token_that_the_site_repeats_reaches_neither_the_home_nor_the_log(
    site, publish, tmp_path, caplog, path
):
    caplog.set_level(logging.INFO)
    publish(path, [{"@id": f"{site.url}{path}#1", "reviewBody": "Quiet.", "itemReviewed": None}], f"{path}2")
    publish(
        f"{path}2", [{"@id": f"{path}#2", "reviewBody": "Cold.", "itemReviewed": {"@id": site.url + path}}]
    )
    source = {"pages": [site.url + path, f"{site.url}/rdfa"], "rate": None}
    study, store = build_study({"name": "inn", "sources": [source]}), open_store(tmp_path)
    done = ingest(study, store)
    reviews = load_reviews(store, study, done.snapshot)
    assert (len(reviews), reviews["review_id"].is_unique) == (52, True)
    with placed(order := Order(stage="label", study=study, snapshot=done.snapshot.id), store, "a task"):
        left = [files_in(tmp_path), reviews.to_csv(), caplog.text, repr(study), order.model_dump_json()]
    assert TOKEN not in "".join(left)


def test_a_capped_crawl_carries_on_from_a_link_that_it_did_not_store_in_the_clear(site, night, publish):
    for number in range(3):
        publish(f"/{TOKEN}/{number}", [{"reviewBody": f"Stay {number}."}], number < 2 and str(number + 1))
    first = night(path=f"/{TOKEN}/0", max_pages=2)
    assert TOKEN not in json.dumps([first.state, first.report])
    second = night(first, path=f"/{TOKEN}/0", max_pages=2)
    assert (second.report["reviews"], second.report["complete"]) == (3, True)


@pytest.mark.parametrize(
    "reply",
    [
        Reply(403),
        Reply(500),
        Reply(body=b"{"),
        Reply(body=b"[]"),
        Reply(302, headers={"Location": f"/private/{TOKEN}"}),
    ],
)
def test_no_fault_repeats_the_token(site, night, reply):
    site.fixed[path := f"/{TOKEN}?key={TOKEN}"] = reply
    with pytest.raises(InputError, match=re.escape(site.url.removeprefix("http://"))) as caught:
        night(path=path, kind="api")
    assert TOKEN not in str(caught.value)


def test_a_fault_says_where_its_page_is_listed(site, night, sitemap):
    sitemap(f"/{TOKEN}", ["/about", "/rdfa"])
    site.faults = {3: ["403"]}
    with pytest.raises(InputError, match=r"address 1, entry 2: 127.0.0.1:\d+/\.\.\.\?page=3 answered"):
        night(path=f"/{TOKEN}", kind="sitemap", match="rdfa")


@pytest.mark.parametrize(
    "source",
    [f"https://example.com/{TOKEN}", {"api": f"https://me:{TOKEN}/x@example.com"}, {"api": f"a.com/{TOKEN}"}],
)
def test_a_mistaken_source_is_refused_without_being_repeated(source):
    with pytest.raises(InputError, match=r"sources\.1") as caught:
        build_study({"name": "inn", "sources": [source]})
    assert TOKEN not in str(caught.value)


def test_a_message_keeps_only_the_host_and_the_page_number():
    assert shown(f"https://me:{TOKEN}@example.com:81/{TOKEN}?key=12345&page=3") == "example.com:81/...?page=3"
    assert with_addresses_hidden(f"got ftp://example.com/{TOKEN}.csv and s3://bucket/a.csv") == (
        "got example.com/... and s3://bucket/a.csv"
    )


@pytest.mark.parametrize("name", ["Inn", "r/12", "urn:uuid:1", "https://example.com/", "example.com/~5f1d"])
def test_a_name_that_is_no_address_with_a_path_is_stored_as_it_is(name):
    assert storable(name) == name


def test_what_the_release_stored_can_be_matched_to_todays_names(site, night, publish):
    source = WebSource(pages="https://example.com/made-up-token-123/reviews?key=abc", rate=1)
    assert source.former_name == "example.com/made-up-token-123/reviews?ad29e345"
    assert hashlib.sha256(source.former_settings.encode()).hexdigest().startswith("68e077dabddcbef1")
    assert WebSource(pages=source.pages, name="Inn").former_name == "Inn"

    pages = [f"{site.url}/a", f"{site.url}/a?key={TOKEN}"]
    for page in pages:
        publish(page.removeprefix(site.url), [{"reviewBody": "Quiet.", "itemReviewed": None}])
    assert night(pages=pages).frame["entity"].tolist() == [storable(entity_at(page)) for page in pages]
