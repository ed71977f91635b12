"""Exports in the shapes that sites and scrapers give them, read with no settings."""

import json

import pandas as pd
import pytest

from causal_tasks.errors import InputError
from causal_tasks.snapshots.ingest import ingest
from causal_tasks.snapshots.reviews import load_quarantine, load_reviews
from causal_tasks.store import open_store
from causal_tasks.study import build_study, load_study

TEXTS = [
    "A firm bed and a quiet street outside.",
    "Breakfast ran out well before nine.",
    "The garden is a fine place to read.",
    "Our shower never got warm at all.",
    "It does the job for one night.",
    "Kind people at the desk, day and night.",
]
STARS = [5, 2, 4, 1, 3, 5]
DAYS = pd.date_range("2023-06-14", periods=6)
PLACES = ["Mill", "Barn"] * 3
PLAIN = pd.DataFrame({"rating": STARS, "text": TEXTS})


@pytest.fixture
def read(tmp_path):
    def run(content, *sources, file="r.csv", **settings):
        (tmp_path / file).write_text(content if isinstance(content, str) else content.to_csv(index=False))
        listed = [{"file": file, **source} for source in sources or [{}]]
        study, store = (
            build_study({"name": "inn", "sources": listed, **settings}, tmp_path),
            open_store(tmp_path / "home"),
        )
        done = ingest(study, store)
        reviews = load_reviews(store, study, done.snapshot)
        reviews = reviews.sort_values(
            "text", key=lambda texts: texts.map(lambda text: ([*TEXTS, text].index(text), text))
        )
        return done, reviews, load_quarantine(store, study, done.snapshot)

    return run


@pytest.mark.parametrize(
    "columns",
    [
        {"rate": STARS, "review": TEXTS},
        {"main_rating": STARS, "food_rating": STARS[::-1], "body": TEXTS},
        {"Rating (out of 5)": STARS, "Your thoughts": TEXTS, "Reply": ["We thank you for writing to us"] * 6},
        {"Note": STARS, "Commentaire": TEXTS},
        {"rating": None, "stars": STARS, "text": TEXTS},
        {"place": PLACES, "rating": [4.4, 3.9] * 3, "review_rating": STARS, "text": TEXTS},
        {"rating": [4.4, 3.9] * 3, "review_rating": STARS, "text": TEXTS},
        {"rating": STARS, "feedback": [1, 0] * 3, "checked_reviews": TEXTS},
        {"rating": STARS, "review": [f"https://example.com/{n}" for n in range(6)], "description": TEXTS},
        {
            "hotel": PLACES,
            "title": [f"{place} guest review" for place in PLACES],
            "rating": STARS,
            "text": TEXTS,
        },
        {"overall-ratings": STARS, "text": TEXTS},
        {
            "asin": PLACES,
            "rating": STARS,
            "text": TEXTS,
            "top_positive": TEXTS[:2] * 3,
            "top_negative": TEXTS[2:4] * 3,
        },
        {"rating": [f"Score{n}" for n in STARS], "text": TEXTS},
        {"rating": [f"{n},0 von 5 Sternen\nA title" for n in STARS], "text": TEXTS},
        {"rating": [f"icon star_{n}0" for n in STARS], "text": TEXTS},
    ],
    ids=lambda columns: ",".join(columns),
)
def test_the_rating_and_the_text_are_found_by_what_they_hold(read, columns):
    done, reviews, _ = read(pd.DataFrame(columns))
    assert (reviews["rating"].tolist(), reviews["text"].tolist(), done.scale) == (STARS, TEXTS, [1, 5])


@pytest.mark.parametrize(
    ("columns", "cause"),
    [
        ({"place": PLACES * 3, "rating": [4.4, 3.9] * 9, "text": TEXTS * 3}, "it is an average"),
        ({"food_rating": STARS, "recommended": ["yes", "no"] * 3, "text": TEXTS}, "No rating column"),
        ({"rating": STARS, "feedback": [1, 0] * 3}, "No text column"),
        ({"rating": STARS, "Q1": TEXTS, "Q2": TEXTS[::-1]}, "could be 'Q1' or 'Q2'"),
    ],
)
def test_a_role_that_nothing_fits_is_refused(read, columns, cause):
    with pytest.raises(InputError, match=cause):
        read(pd.DataFrame(columns))


def test_a_places_name_under_title_is_the_entity(read):
    done, reviews, _ = read(PLAIN.assign(placeId=["p1", "p2"] * 3, title=PLACES, totalScore=[4.1, 3.2] * 3))
    assert (reviews["entity"].tolist(), reviews["text"].tolist()) == (PLACES, TEXTS)
    assert done.ignored == ["placeId", "totalScore"]


def test_values_wrapped_in_a_feed_are_found(read):
    parts = zip(STARS, TEXTS, DAYS.strftime("%Y-%m-%dT00:00:00Z"), strict=True)
    entries = [
        {
            key: {"label": str(value)}
            for key, value in zip(("im:rating", "content", "updated"), own, strict=True)
        }
        for own in parts
    ]
    _, reviews, _ = read(json.dumps({"feed": {"entry": entries, "link": [{"rel": "self"}]}}), file="r.json")
    assert (reviews["rating"].tolist(), reviews["date"].tolist()) == (STARS, DAYS.tolist())


@pytest.mark.parametrize(
    ("name", "written", "scale", "ratings"),
    [
        ("rating", [10 * n for n in STARS], [10, 50], None),
        ("rating", [20 * n for n in STARS], [20, 100], None),
        ("rating", [1, 2, 3, 5, 6, 7] * 20, [1, 7], None),
        ("label", [0, 1, 2, 3, 4, 4] * 20, [0, 4], None),
        ("review_score", [1, -1] * 3, [-1, 1], None),
        ("voted_up", [True, False] * 3, [0, 1], [1, 0] * 3),
        ("rating", ["Recommended", "Not Recommended"] * 3, [0, 1], [1, 0] * 3),
        ("rating", [f"{n - 1} (0 to 4)" for n in STARS], [0, 4], [n - 1 for n in STARS]),
    ],
)
def test_the_scale_is_the_one_that_the_ratings_are_on(read, name, written, scale, ratings):
    done, reviews, _ = read(pd.DataFrame({name: written, "text": TEXTS * (len(written) // 6)}))
    assert (done.scale, sorted(reviews["rating"])) == (scale, sorted(ratings or written))


def test_a_thumb_is_the_rating_beside_a_score_of_another_kind(read):
    frame = pd.DataFrame(
        {"review": TEXTS, "voted_up": [True, False] * 3, "weighted_vote_score": [0.52, 0.0, 0.47] * 2}
    )
    assert read(frame)[0].columns["rating"] == "voted_up"


def test_a_file_that_fits_no_encoding_is_refused(tmp_path, read):
    row = "5,Комната была чистой и завтрак очень вкусным\n"
    (tmp_path / "mixed.csv").write_bytes(f"rating,text\n{row * 30}".encode() + b"4,it\x92s fine\n")
    with pytest.raises(InputError, match="not in one encoding"):
        read("", {"file": "mixed.csv"})


def test_a_stray_cell_with_a_number_in_it_is_no_rating(read):
    done, *_ = read(pd.DataFrame({"rating": [*STARS * 3, "2 days", "yes"], "text": (TEXTS * 4)[:20]}))
    assert (done.accepted, done.quarantined) == (18, 2)


@pytest.mark.parametrize(
    "spelling",
    [
        "%B %d, %Y",
        "Visited on %d %B %Y",
        "Date of experience: %b %d, %Y",
        "Reviewed in Denmark on %B %d, %Y",
        "Posted %d/%m/%Y",
    ],
)
def test_words_before_a_date_do_not_hide_it(read, spelling):
    assert read(PLAIN.assign(date=DAYS.strftime(spelling)))[1]["date"].tolist() == DAYS.tolist()


@pytest.mark.parametrize(
    "stand_in", ["1970-01-01", "1/1/1970", "0000-00-00", "0001-01-01T00:00:00Z", "0", "3 days ago"]
)
def test_a_stand_in_date_costs_the_date_and_not_the_review(read, stand_in):
    done, reviews, _ = read(PLAIN.assign(date=[stand_in, *DAYS[1:].strftime("%Y-%m-%d")]))
    assert (done.accepted, reviews["date"].isna().tolist()) == (6, [True] + [False] * 5)


def test_each_line_keeps_the_box_that_it_was_written_in(read):
    boxes = {
        "What did you dislike?": ["No Negative", "Noise\nDust", "Lift"],
        "What did you like?": ["Bed", "No Positive", "View"],
    }
    _, reviews, _ = read(pd.DataFrame({"score": [9, 3, 7], "title": [None, None, "Fair"], **boxes}))
    assert reviews[["text", "sides"]].to_numpy().tolist() == [
        ["Bed", "+"],
        ["Fair\nView\nLift", ".+-"],
        ["Noise\nDust", "--"],
    ]


@pytest.mark.parametrize(
    ("title", "written", "text"),
    [
        (None, "There are no comments available for this review", ""),
        (None, "No Review Text", ""),
        (None, "No towels", "No towels"),
        ("A firm bed and a qu...", TEXTS[0], TEXTS[0]),
        ("... a quiet street ...", TEXTS[0], TEXTS[0]),
        ("Hmm...", TEXTS[0], f"Hmm...\n{TEXTS[0]}"),
        (None, "(Translated by Google) Too loud.\n\n(Original)\nZu laut.", "Too loud."),
        (None, "Trop cher.\n\n(Translated by Google)\nToo dear.", "Too dear."),
        (None, "Cold.\nResponse from the owner 2 weeks ago\nWe are sorry.", "Cold."),
        (None, "Cold. Management response: We are sorry.", "Cold."),
        (None, "Cold.\nReply from Mill Inn Ltd\nWe are sorry.", "Cold."),
        (None, "Cold. Response from the owner was rude.", "Cold. Response from the owner was rude."),
        (None, "I asked. Hotel's response: no. Never again.", "I asked. Hotel's response: no. Never again."),
        (None, "Hard tests.\nNo feedback given.", "Hard tests.\nNo feedback given."),
        ("Bad", "Badminton was fun", "Bad\nBadminton was fun"),
        (
            None,
            "Good place\nWe paid for rooms 1, 2, 3, and it was fine",
            "Good place\nWe paid for rooms 1, 2, 3, and it was fine",
        ),
        (None, "✅ Trip Verified | On time.", "On time."),
        (None, "On time.READ MORE", "On time."),
        (None, "I want to read more", "I want to read more"),
        (None, "Itâ€™s a fine cafÃ©", "It’s a fine café"),
        (None, "Write to ann@example.com or ring 202-555-0143.", "Write to [email] or ring [phone]."),
    ],
)
def test_the_text_is_the_reviewers_own_words(read, title, written, text):
    _, reviews, _ = read(
        pd.concat([PLAIN, pd.DataFrame({"rating": [1], "title": [title], "text": [written]})])
    )
    assert sorted(reviews["text"]) == sorted([*TEXTS, text])


def test_one_byte_in_another_encoding_garbles_no_other_row(tmp_path, read):
    texts = [f"It’s a fine café, visit {n}" for n in range(30)]
    (tmp_path / "mixed.csv").write_bytes(
        pd.DataFrame({"rating": 4, "text": texts}).to_csv().encode() + b"30,1,caf\xe9\n"
    )
    assert set(texts) <= set(read("", {"file": "mixed.csv"})[1]["text"])


def test_a_sites_notice_is_not_analysed_but_a_common_opinion_is(read):
    own = [f"{text} Stay {n}." for n, text in enumerate(TEXTS * 10)]
    added = ["This review was gathered in a prize draw.", "I would stay here again.", ""] * 20
    _, reviews, _ = read(
        pd.DataFrame({"rating": STARS * 10, "text": [f"{a} {b}" for a, b in zip(own, added, strict=True)]})
    )
    assert (reviews["text"].str.contains("prize").sum(), reviews["text"].str.contains("again").sum()) == (
        0,
        20,
    )


def test_a_huge_cell_costs_its_row_only_if_it_is_used(read):
    huge = "x" * 2**20
    done, _, quarantined = read(PLAIN.assign(text=[huge, *TEXTS[1:]], photo=[None, huge, *[None] * 4]))
    assert (done.accepted, quarantined["line"].tolist()) == (5, [2])


def test_different_reviews_by_one_author_on_one_day_are_all_kept(read):
    done, reviews, _ = read(PLAIN.assign(airline_name=PLACES, author="a***e", date="2023-06-14"))
    assert (done.accepted, reviews["entity"].tolist()) == (6, PLACES)


def test_namesakes_who_write_the_same_few_words_are_two_reviews(read):
    assert read(PLAIN.assign(text="Good", author="Sam", date=DAYS))[0].accepted == 6


def test_sources_select_rows_by_value(read):
    done, reviews, _ = read(PLAIN.assign(site=PLACES), {"where": {"Site": "mill"}})
    assert (done.read, reviews["text"].tolist()) == (3, TEXTS[::2])


def test_init_splits_a_file_whose_scale_changes_and_says_how_it_is_read(whystars):
    stars = pd.Series([1, 2, 3, 4, 5] * 12 + [10, 1, 7, 4, 10] * 12)
    frame = pd.DataFrame(
        {"date": pd.date_range("2020-01-01", periods=120), "stars": stars, "text": TEXTS * 20, "photo": 1}
    )
    frame.to_csv("r.csv", index=False)
    assert "`end: 2020-02-29` and one with `start: 2020-03-01`" in whystars("ingest", "r.csv").err
    said = whystars("init", "r.csv").out
    assert all(part in said for part in ("'stars', on a scale of 1 to 5", "1 to 10", "Ignored: 'photo'"))
    done = whystars("ingest", "study.yaml", "--json").json
    assert (done["accepted"], done["scale"], done["columns"]["rating"], done["columns"]["id"]) == (
        120,
        [1, 5],
        "stars",
        None,
    )
    study, store = load_study("study.yaml"), open_store()
    ratings = load_reviews(store, study, ingest(study, store).snapshot).sort_values("date")["rating"]
    assert ratings[58:62].tolist() == [4, 5, 5, 1]
    assert "the rating is 'stars'" in whystars("ingest", "study.yaml").out
