import pandas as pd
import pytest

from causal_tasks.text.names import Names

STUDY = [
    "Professor Zabrowt explains well",
    "Dr. Stone is kind",
    "I would take Stone again",
    "We stayed in Qelvara",
    "the Qelvara market is close",
    "a good price",
    "the wifi was slowww",
    "I wouldn't take the midterms at the Café Olé",
]


@pytest.fixture(scope="module")
def names():
    return Names.of(pd.Series(STUDY), own=["Hotel Amanda", "Kevin's Diner", "Moodlix"])


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Dr. Green and Mrs O'Neil were kind", "Dr. [name] and Mrs [name] were kind"),
        ("our waiter José was quick", "our waiter [name] was quick"),
        ("our server thandeka smiled", "our server [name] smiled"),
        ("Ask for Mary Ann Okonkwo-Lee at the desk", "Ask for [name] at the desk"),
        ("Vexley grades hard", "[name] grades hard"),
        ("zabrowt's tests are hard, so AVOID ZABROWT", "[name]'s tests are hard, so AVOID [name]"),
        ("thanks to jennifer and mohammed", "thanks to [name] and [name]"),
        ("Stone gives no homework", "[name] gives no homework"),
        ("Mark was great, and Will was too", "[name] was great, and [name] was too"),
        ("I learnt a lot in Brown's class", "I learnt a lot in [name]'s class"),
        ("Martin the barman and a clerk (Rosemary) helped", "[name] the barman and a clerk ([name]) helped"),
        ("mr. cook is funny", "mr. [name] is funny"),
        ("Prof K is fair", "Prof [name] is fair"),
    ],
)
def test_a_name_is_masked_however_it_is_written(names, text, expected):
    assert names.mask(text) == expected == names.mask(expected)


@pytest.mark.parametrize(
    "text",
    [
        "Will not return. Price was high, and they mark up the bill",
        "The professor will help, and the TAs don't",
        "Great Stay, Good Price",
        "We came on Monday in June from France, for Italian food",
        "Qelvara is lovely, as is Russell Square",
        "Hotel Amanda is next to Kevin's Diner, and Moodlix works",
        "CS101 was slowww. Mail [email] or [phone]",
        "房间很干净",
    ],
)
def test_ordinary_words_places_and_the_study_s_own_names_are_kept(names, text):
    assert names.mask(text) == text


def test_a_word_on_its_own_is_judged_by_how_the_reviews_write_it(names):
    words = ["zabrowt", "stone", "jennifer", "qelvara", "wifi", "wouldnt", "wouldn", "cafe", "mark"]
    assert [word for word in words if names.mask(word) != word] == words[:3]


def test_a_study_s_other_languages_keep_their_nouns():
    text = "Das Frühstück war gut, und Frau Weber war freundlich"
    masked = Names.of(pd.Series([text]), languages=("de", "ja")).mask(text)
    assert masked == "Das Frühstück war gut, und Frau [name] war freundlich"
