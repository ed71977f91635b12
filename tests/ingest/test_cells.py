import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from causal_tasks.errors import InputError
from causal_tasks.ingest.dates import dates
from causal_tasks.ingest.language import languages
from causal_tasks.ingest.ratings import ratings
from causal_tasks.ingest.texts import review_texts
from causal_tasks.ingest.values import numbers, typed

MOMENTS = pd.Series(pd.to_datetime(["2020-03-04 10:15:00", "2021-11-25 23:05:09"])).astype("datetime64[s]")


def cells(*values):
    return pd.Series(values, dtype="str", name="column")


@pytest.mark.parametrize(
    "written",
    [("1234.5", "-2"), ("1234,5", "−2"), ("1,234.50", "(2)"), ("1.234,5", "-2,000"), ("1 234,5 €", " -2 ")],
)
def test_numbers_read_the_same_in_any_locale(written):
    np.testing.assert_array_equal(numbers(cells(*written, "n/a", "inf", None)), [1234.5, -2, *[np.nan] * 3])


def test_a_comma_that_could_be_either_mark_is_refused():
    with pytest.raises(InputError, match="'1,234' could mark"):
        numbers(cells("1,234", "7"))


def test_typed_tells_numbers_from_categories():
    np.testing.assert_array_equal(typed(cells("1,5", "NA", " 2")), [1.5, np.nan, 2])
    assert typed(cells(" thai ", "N/A", "", "2")).fillna("?").tolist() == ["thai", "?", "?", "2"]


@pytest.mark.parametrize(
    "written",
    ["4", "4,0", "4/5", "4 out of 5", "4.0 out of 5 stars", "Rated 4 stars", "★★★★☆", "FOUR", "4e0"],
)
def test_every_spelling_of_four_stars_is_four(written):
    assert ratings(cells(written))["rating"].tolist() == [4]


@pytest.mark.parametrize(
    "spelling",
    [
        "%Y-%m-%d %H:%M:%S",
        "%Y-%m-%dT%H:%M:%S.000Z",
        "%Y/%m/%d %H:%M:%S",
        "%d/%m/%Y %H:%M:%S",
        "%m/%d/%y %I:%M:%S %p",
        "%d.%m.%Y %H:%M:%S",
        "%B %d, %Y at %I:%M:%S %p",
        "%a, %d %b %Y %H:%M:%S GMT",
        "%a %b %d %H:%M:%S +0000 %Y",
        "%d-%b-%y %H:%M:%S",
    ],
)
def test_every_spelling_of_a_moment_is_that_moment(spelling):
    assert dates(MOMENTS.dt.strftime(spelling)).tolist() == MOMENTS.tolist()


def test_counts_and_zones_become_utc():
    written = ["1583316900", "1583316900000", "43894.427083333", "2020-03-04T11:15:00+01:00"]
    assert set(dates(cells(*written, "4 March 2020 05:15 -0500"))) == {MOMENTS[0]}
    assert dates(MOMENTS.dt.tz_localize("UTC").dt.tz_convert("Asia/Tokyo")).tolist() == MOMENTS.tolist()


def test_no_date_is_completed_from_the_clock():
    assert dates(cells("March 3", "2 weeks ago", "today", "now", "10:15", "0", "31/31/2020")).isna().all()
    assert dates(cells("March 2020", "20200301")).tolist() == [pd.Timestamp(2020, 3, 1)] * 2


def test_an_unclear_order_of_day_and_month_names_the_setting():
    with pytest.raises(InputError, match=r"03/04/2020.*date_format"):
        dates(cells("03/04/2020", "05/06/2020"))
    assert dates(cells("03/04/2020", "03/04/2020 00:00"), "%d/%m/%Y").dt.month.tolist() == [4, 4]


@settings(max_examples=60, deadline=None, derandomize=True, database=None)
@given(st.lists(st.text() | st.text("0123456789.,/-:+ eT٣"), max_size=8))
def test_any_cells_are_read_or_refused_but_never_crash(written):
    for parse in (numbers, typed, dates, languages, lambda column: ratings(column)["rating"]):
        try:
            assert len(parse(cells(*written))) == len(written)
        except InputError as error:
            assert "could" in str(error)  # noqa: PT017


@pytest.mark.parametrize(
    ("title", "bodies", "text"),
    [
        ("Nice", ["Good soup."], "Nice\nGood soup."),
        ("Nice", ["Nice soup."], "Nice soup."),
        ("Nice", [None], "Nice"),
        (None, ["Pay", "Hours"], "Pay\nHours"),
        (None, ["Fish &amp; <b>chips</b><br /><br />cut&copy <3"], "Fish & chips\ncut&copy <3"),
        (None, [" "], ""),
    ],
)
def test_text_is_the_title_and_bodies_without_markup(title, bodies, text):
    assert review_texts(cells(title), [cells(body) for body in bodies])["text"].tolist() == [text]


def test_only_clearly_foreign_text_is_called_foreign():
    foreign = cells(
        "La chambre était très propre et le personnel toujours aimable avec nous.",
        "Das Essen war kalt und wir mussten sehr lange auf die Rechnung warten.\x01",
        "房间很干净，服务员也非常热情，下次还会再来这家酒店。",
    )
    assert languages(foreign).tolist() == ["fr", "de", "zh"]
    sloppy = cells("", "gr8 prof lol", "soooo gud!!!", "el paso burrito", "dont take him hes awful")
    assert set(languages(sloppy)) <= {"en", "und"}
