"""Reviews with no id: none is dropped, and each keeps the id that 0.1.0 made for it."""

import pytest

from causal_tasks.ingest.scrape.identity import entity_at
from causal_tasks.simulate.site import Reply


def by(author, text, **more):
    return {"author": author, "reviewBody": text, **more}


def test_no_different_review_by_one_author_on_one_day_is_dropped(night, publish):
    reviews = [by("Jo", "Quiet."), by("Jo", "Great!"), by("Al", "Cold."), by("Al", "Great!")]
    reviews += [by("Bo", None, name=title) for title in ("Fine", "Noisy", "Dear")]
    publish("/a", reviews, "/b")
    publish("/b", reviews[::-1])
    frame = night(path="/a").frame
    assert len(frame) == len(frame[["author", "title", "text"]].drop_duplicates()) == 7
    assert frame["id"].dropna().is_unique


@pytest.mark.parametrize(
    ("old", "new"), [(by("Jo", "Quiet."), by("Jo", "Cold.")), (by(None, "Great!"), by(None, "Great!"))]
)
def test_a_new_review_is_not_taken_for_one_on_an_unchanged_page(site, night, publish, old, new):
    publish("/a", [old], "/b", ETag='"1"')
    publish("/b", [by("Al", "Fine.")])
    first, reply = night(path="/a"), site.reply
    site.reply = lambda path, headers: Reply(304) if "If-None-Match" in headers else reply(path, headers)
    assert night(first, path="/a").frame["text"].tolist() == ["Fine."]
    publish("/b", [by("Al", "Fine."), new])
    frame = night(first, path="/a").frame
    assert frame["text"].tolist() == [old["reviewBody"], "Fine.", new["reviewBody"]]
    assert frame["id"].dropna().is_unique


def test_ids_are_those_that_the_release_made_even_where_it_misread_the_rating(night, publish):
    zero = {"ratingValue": 0, "worstRating": 0, "bestRating": 5}
    several = [{"ratingValue": 1, "reviewAspect": "Food"}, {"ratingValue": 5}]
    reviews = [by(None, "Great!"), by(None, "Great!"), by("Jo", "Quiet."), by("Jo", "Cold.")]
    publish("/a", [*reviews, by(None, "Zero.", reviewRating=zero), by(None, "Two.", reviewRating=several)])
    assert night(path="/a").frame["id"].fillna("").tolist() == [
        "234e7097c3bdc877-1",
        "234e7097c3bdc877-2",
        "",
        "f7c6876163a45868",
        "63ed29c2ac1f4d4d-1",
        "48a8e2b3ee88a261-1",
    ]


def test_ids_are_made_from_an_address_as_the_release_wrote_it():
    address = "https://example.com/r/made-up-token-123"
    assert entity_at(address) == address
    assert entity_at(f"{address}?key=abc&page=1") == f"{address}?key=...&page=1 (9b6e44)"
