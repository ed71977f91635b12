import time

import pandas as pd
import phonenumbers
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from causal_tasks.text.contacts import mask_contacts


def masked(text):
    return mask_contacts(pd.Series([text], dtype="str"))[0]


@pytest.mark.parametrize(
    ("detail", "placeholder"),
    [
        ("ann.lee+hotel@mail.example.co.uk", "[email]"),
        ("ANN@EXAMPLE.COM", "[email]"),
        ("josé.o'neil@exämple.de", "[email]"),
        ("ann@gmail", "[email]"),
        ("name at example dot com", "[email]"),
        ("ann dot lee AT example DOT co DOT uk", "[email]"),
        ("ann [at] example [dot] org", "[email]"),
        ("ann(at)example.org", "[email]"),
        ("ann @ gmail.com", "[email]"),
        ("ann.lee at example.com", "[email]"),
        ("(415) 555-0134", "[phone]"),
        ("415.555.0134", "[phone]"),
        ("1-800-555-0134", "[phone]"),
        ("4155550134", "[phone]"),
        ("+44 (0)20 7946 0958", "[phone]"),
        ("07700 900123", "[phone]"),
        ("06 39 98 12 34", "[phone]"),
        ("030/23125123", "[phone]"),
        ("0034931234567", "[phone]"),
        ("612 345 678", "[phone]"),
        ("98765 43210", "[phone]"),
        ("(11) 96123-4567", "[phone]"),
        ("13123456789", "[phone]"),
        ("０９０－１２３４－５６７８", "[phone]"),
        ("@ann_lee.92", "[handle]"),
        ("https://example.org/~ann?page=2", "[link]"),
        ("www.ann-lee.example", "[link]"),
        ("facebook.com/ann.lee", "[link]"),
        ("annlee.blogspot.com", "[link]"),
    ],
)
def test_a_contact_is_replaced_and_its_sentence_is_kept(detail, placeholder):
    assert masked(f"Good stay. Try {detail}. Thanks") == f"Good stay. Try {placeholder}. Thanks"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Write to ann@Hotel.De", "Write to [email]"),
        ("call 555-1230", "call [phone]"),
        ("To order: 415 555 1234", "To order: [phone]"),
        ("Call me on 555-0134.", "Call me on [phone]."),
        ("My number is 9123 4567", "My number is [phone]"),
        ("Ask (415-555-0134) first", "Ask ([phone]) first"),
        ("Call 415-555-0134 (24 hours)", "Call [phone] (24 hours)"),
        ("415-555-0134 / 415-555-0135", "[phone] / [phone]"),
        ("Room 203 415-555-0134", "Room 203 [phone]"),
        ("ann@example.com.The room was fine", "[email].The room was fine"),
        ("Email ann at example.org", "Email [email]"),
        ("my insta is annlee, snap: ann_92", "my insta is [handle], snap: [handle]"),
    ],
)
def test_the_words_around_a_contact_say_where_it_is(text, expected):
    assert masked(text) == expected


def test_every_country_s_example_numbers_are_masked():
    formats = phonenumbers.PhoneNumberFormat
    numbers = [
        phonenumbers.example_number_for_type(region, kind)
        for region in sorted(phonenumbers.SUPPORTED_REGIONS)
        for kind in (phonenumbers.PhoneNumberType.MOBILE, phonenumbers.PhoneNumberType.FIXED_LINE)
    ]
    numbers = [number for number in numbers if number and number.national_number >= 10**6]
    for lead, style in (("Try", formats.INTERNATIONAL), ("Try", formats.E164), ("Call", formats.NATIONAL)):
        texts = pd.Series([f"{lead} {phonenumbers.format_number(number, style)} now" for number in numbers])
        assert texts[mask_contacts(texts) != f"{lead} [phone] now"].tolist() == []


@pytest.mark.parametrize(
    "text",
    [
        "It cost $1,250.00, then 1 250 000 VND, then Rp 2.500.000, or $99.00/109.00.",
        "We stayed 06/14/2019-06/19/2019, 01.02.2020 - 05.02.2020, 2021-03-04 and May 14-21 2008.",
        "I called on 2021-03-04 10:30 and called again on 04.03.2021.",
        "She taught in 1989-1993 and 2019 2020 2021.",
        "Breakfast is 0630-1030, or 08.20-09.40. Call between 0900-1700.",
        "Two 1000-1500 word essays, and the text is 750-1000 words.",
        "Rooms 612 614 616 and 1406/1407.",
        "Took CS 101/102/104 and 030.105/030.106, ISBN 9780321737007.",
        "Flight BA 2490, order 4155550134.",
        "10/10 10/10 10/10, and I got 95 88 92 100 on the tests.",
        "Booked at hotels.com, as I looked at example dot com. It is the bomb dot com.",
        "Breakfast @ 7, best @MIT, fine @home, bad@ss. Skype is free. Slowwww.Never again.",
        "We ate at noon.It was late at night.In the end we were at one point in Rome.",
    ],
)
def test_other_numbers_and_sites_are_left_alone(text):
    assert masked(text) == text


def test_nulls_and_the_index_are_kept():
    texts = pd.Series(["a@example.com", None, ""], index=[7, 7, 3], dtype="str")
    expected = pd.Series(["[email]", None, ""], index=[7, 7, 3], dtype="str")
    pd.testing.assert_series_equal(mask_contacts(texts), expected)
    assert texts.iloc[0] == "a@example.com"
    assert mask_contacts(texts[:0]).dtype == "str"


PIECES = [
    "ann",
    "@",
    " at ",
    " dot ",
    ".",
    "com",
    "call ",
    "415",
    "-",
    "0134",
    " ",
    "\n",
    "+",
    "(",
    "www.",
    "ig: ",
]


@settings(max_examples=200, deadline=None)
@given(st.lists(st.lists(st.sampled_from(PIECES), max_size=25).map("".join), min_size=1, max_size=5))
def test_masking_keeps_lines_and_depends_on_neither_repeats_nor_neighbours(texts):
    once = mask_contacts(pd.Series(texts, dtype="str"))
    assert once.tolist() == mask_contacts(once).tolist() == [masked(text) for text in texts]
    assert [text.count("\n") for text in once] == [text.count("\n") for text in texts]


@pytest.mark.parametrize(
    "unit",
    [
        "a",
        "1",
        "1 ",
        "@",
        "a@",
        "a.",
        "a@b.co",
        "a at ",
        "a dot ",
        "www.",
        "@abc",
        "415-555-0134",
        "+1",
        "a-",
    ],
)
def test_no_long_text_is_slow(unit):
    text = unit * (100_000 // len(unit)) + " www. a at b dot c @ 1234567"
    start = time.process_time()
    masked(text)
    assert time.process_time() - start < 1
