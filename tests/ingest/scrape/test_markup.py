import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from causal_tasks.errors import InputError
from causal_tasks.ingest.scrape.html_pages import read_html
from causal_tasks.ingest.scrape.json_pages import read_json
from causal_tasks.ingest.scrape.page import stated_count
from causal_tasks.simulate.site_pages import SELECTORS, render
from causal_tasks.study.web_sources import Select

URL = "http://127.0.0.1/reviews"
seeded = settings(derandomize=True, deadline=None, max_examples=60, database=None)
word = st.text(
    st.characters(categories=("L", "N", "P", "S")) | st.sampled_from("<>&\"'/"), min_size=1, max_size=8
)
words = st.lists(word | st.just("</script>"), min_size=1, max_size=5).map(" ".join)
rows = st.lists(
    st.fixed_dictionaries(
        {
            "entity": words,
            "text": words,
            "author": words,
            "rating": st.integers(1, 5),
            "date": st.dates().map(str),
        }
    ),
    max_size=4,
)
names = st.sampled_from(
    [
        "@type",
        "@id",
        "@graph",
        "@value",
        "review",
        "reviewRating",
        "ratingValue",
        "author",
        "itemReviewed",
        "name",
        "aggregateRating",
        "reviewCount",
        "properties",
        "additionalProperty",
    ]
)
anything = st.recursive(
    st.none() | st.booleans() | st.floats() | st.just("Review") | st.text(max_size=4),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(names, inner, max_size=5),
)


def read(html, **select):
    return read_html(html, URL, Select(**select), () if select else ("town",))


def script(data):
    return f'<script type="application/ld+json">{json.dumps(data)}</script>'


@pytest.mark.parametrize("markup", ["json-ld", "microdata", "rdfa", "css"])
@seeded
@given(rows)
def test_every_markup_gives_back_what_was_written(markup, written):
    page = read(render(markup, written, 1234, "?page=2"), **(SELECTORS if markup == "css" else {}))
    for row, review in zip(written, page.reviews, strict=True):
        assert all(review[role] == row[role] for role in ("entity", "text", "author", "date"))
        assert review["rating"] in (f"{row['rating']}/5", f"{row['rating']} out of 5")
    assert page.next == f"{URL}?page=2"
    assert not written or page.stated == {"": 1234}


@seeded
@given(anything)
def test_json_ld_of_any_shape_gives_only_text_cells(data):
    page = read(script({"@type": "Product", "review": data, "aggregateRating": data}))
    assert all(isinstance(value, str | None) for review in page.reviews for value in review.values())


@seeded
@given(rows.filter(bool), st.sampled_from(["microdata", "rdfa"]), st.floats(0, 1))
def test_a_page_cut_anywhere_invents_no_review(written, markup, share):
    html = render(markup, written, 9, None)
    assert len(read(html[: int(share * len(html))]).reviews) <= len(written)


def test_references_in_a_graph_are_followed_and_related_products_are_not_counted():
    graph = [
        {
            "@id": "#inn",
            "name": "Inn",
            "address": {"town": "Leeds"},
            "review": [{"@id": "#r"}],
            "aggregateRating": {"reviewCount": "1,204"},
        },
        {
            "@id": "#r",
            "@type": "schema:Review",
            "type": "featured",
            "reviewBody": "Quiet.",
            "author": {"@id": "#p"},
            "reviewRating": {"ratingValue": 8, "bestRating": 10},
        },
        {"@id": "#p", "name": "A guest"},
        {"name": "Another inn", "aggregateRating": {"reviewCount": 7}},
    ]
    page = read(script({"@graph": graph}) + '<script type="application/ld+json">{broken</script>')
    cells = {"entity": "Inn", "rating": "8/10", "text": "Quiet.", "author": "A guest", "town": "Leeds"}
    assert page.reviews == [cells | {"id": None, "title": None, "date": None}]
    assert page.stated == {"Inn": 1204}


def test_reviews_given_in_two_syntaxes_are_read_once():
    written = [{"entity": "Inn", "text": "Great!", "rating": 5, "date": "2024-01-01"}] * 2
    assert len(read(render("json-ld", written, 2, None) + render("microdata", written, 2, None)).reviews) == 2


@pytest.mark.parametrize(
    ("html", "found"),
    [
        ('<link rel="next" href="?p=2">', True),
        ('<a rel="nofollow NEXT" href="?p=2">2</a>', True),
        ('<a href="?p=2"><span>Next page</span> →</a>', True),
        ('<a aria-label="Next" href="?p=2"><svg/></a>', True),
        ('<li class="next"><a href="?p=2">»</a></li>', True),
        ('<a href="#">Next</a>', False),
        ('<a href="?p=2">Next day delivery</a>', False),
    ],
)
def test_next_links_are_told_from_other_links(html, found):
    assert read(html).next == (f"{URL}?p=2" if found else None)


@pytest.mark.parametrize(
    "text", ["13582", "13.582 Bewertungen", "1-20 of 13,582", "4.5 from 13 582", "13582.0"]
)
def test_counts_are_read_as_sites_write_them(text):
    assert stated_count(text) == {"": 13582}


@pytest.mark.parametrize(
    ("html", "cause"),
    [
        ("<div>" * 5000, "nested"),
        ('<script type="application/ld+json">' + "[" * 100_000 + "</script>", "nested"),
        ('<i itemprop="a"></i>' * 20_001, "marks up over"),
        (script([{}] * 100_001), "objects"),
        ("<br>" * 300_001, "tags"),
        (script({"review": [{"reviewRating": 1}] * 10_001}), "10,000 reviews"),
    ],
    ids=["html depth", "json depth", "properties", "objects", "tags", "reviews"],
)
def test_a_page_past_a_limit_is_refused(html, cause):
    with pytest.raises(InputError, match=cause):
        read(html)


def test_bad_selectors_name_the_setting():
    with pytest.raises(InputError, match="`select`"):
        read("<p>", review="p[", rating="b", text="i")
    with pytest.raises(InputError, match="`select`"):
        read_json("{}", Select(review="a[["), ())
