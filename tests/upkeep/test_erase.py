import io
from pathlib import Path

import pandas as pd
import pytest

from causal_tasks.home.manifests import list_snapshots
from causal_tasks.snapshots.ingest import ingest
from causal_tasks.snapshots.reviews import load_reviews
from causal_tasks.store import open_store
from causal_tasks.study import load_study
from causal_tasks.upkeep import erase

SECRET = "The zebrafish in the lobby reminded me of my divorce"


def files_that_hold(words, home=".whystars"):
    store, found = open_store(home), []
    for key in store.keys(""):
        content = store.read(key)
        if key.endswith(".parquet"):
            content = pd.read_parquet(io.BytesIO(content)).to_csv().encode()
        found += [key] * (words.encode() in content)
    return found


def reviews(count=40):
    frame = pd.DataFrame(
        {"id": range(count), "rating": [1, 4] * (count // 2), "text": [f"Stay {n}" for n in range(count)]}
    )
    frame = frame.assign(
        date=pd.date_range("2024-01-01", periods=count), author=[f"Writer {n}" for n in range(count)]
    )
    frame.loc[3, "text"] = SECRET
    return frame


def counts(home=".whystars"):
    study, store = load_study("r.csv"), open_store(home)
    loaded = [(each.reviews, len(load_reviews(store, study, each))) for each in list_snapshots(store, study)]
    assert all(stated == found for stated, found in loaded)
    return [found for _, found in loaded]


@pytest.mark.parametrize("mode", ["append", "replace"])
@pytest.mark.parametrize("without", [[], ["id"], ["id", "author", "date"]], ids=str)
def test_an_erased_review_leaves_every_snapshot_and_stays_out(whystars, any_home, mode, without):
    options = ("--home", any_home, "--mode", mode, "--json")
    for count in (30, 34):
        reviews(count).drop(columns=without).to_csv("r.csv", index=False)
        whystars("ingest", "r.csv", *options)
    (found,) = whystars("reviews", "r.csv", "--containing", "ZEBRAFISH", *options).json["reviews"]
    for erased in (1, 0):
        assert whystars("erase", "r.csv", "--review", found["review_id"], *options).json["reviews"] == erased
    assert not whystars("ingest", "r.csv", *options).json["changed"]
    reviews(40).drop(columns=without).to_csv("r.csv", index=False)
    whystars("ingest", "r.csv", *options)
    assert counts(any_home) == [29, 33, 39]
    assert not files_that_hold("zebrafish", any_home)


def test_erasing_an_author_takes_their_quarantined_and_later_reviews_too(whystars):
    frame = reviews()
    frame.loc[[5, 35], ["author", "text"]] = [
        ["Writer 3", "A zebrafish, unrated"],
        ["Writer 3", "Zebrafish again"],
    ]
    frame.loc[5, "rating"] = None
    frame[:30].to_csv("r.csv", index=False)
    whystars("ingest", "r.csv")
    assert whystars("erase", "r.csv", "--author", "writer 3", "--json").json["reviews"] == 2
    frame.to_csv("r.csv", index=False)
    assert "kept out: 3" in whystars("ingest", "r.csv").out
    assert counts() == [28, 37]
    assert not files_that_hold("ebrafish") + files_that_hold("riter 3")


def test_a_review_goes_with_its_earlier_version_and_not_with_its_authors_other(whystars):
    frame = reviews().drop(columns="id")
    frame.loc[4, ["author", "date"]] = frame.loc[3, ["author", "date"]]
    for text in (SECRET, f"{SECRET}, on reflection"):
        frame.replace(SECRET, text).to_csv("r.csv", index=False)
        whystars("ingest", "r.csv", "--mode", "append")
    (found,) = whystars("reviews", "r.csv", "--containing", "zebrafish", "--json").json["reviews"]
    whystars("erase", "r.csv", "--review", found["review_id"])
    assert counts() == [39, 39]
    assert not files_that_hold("zebrafish")


def test_of_reviews_that_are_alike_only_one_goes(whystars):
    pd.DataFrame({"rating": [5, 5, 5, 1], "text": ["Great!"] * 3 + ["Poor"]}).to_csv("r.csv", index=False)
    whystars("ingest", "r.csv", "--mode", "append")
    first = whystars("reviews", "r.csv", "--containing", "Great", "--json").json["reviews"][0]
    whystars("erase", "r.csv", "--review", first["review_id"])
    for _ in range(2):
        whystars("ingest", "r.csv", "--mode", "append")
        whystars("ingest", "r.csv")
    assert set(counts()) == {3}


@pytest.mark.parametrize("what", [["--review", "99"], ["--author", "Nobody"], []], ids=str)
def test_a_request_that_matches_nothing_is_refused(whystars, what):
    reviews().to_csv("r.csv", index=False)
    whystars("ingest", "r.csv")
    assert whystars("erase", "r.csv", *what).code == 2
    assert counts() == [40]


def test_an_erasure_that_failed_half_way_finishes_when_it_is_run_again(whystars, monkeypatch):
    reviews().to_csv("r.csv", index=False)
    study, store = load_study("r.csv"), open_store()
    ingest(study, store)
    with monkeypatch.context() as patch:
        patch.setattr(erase, "erase_runs", lambda *_: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            erase.erase(study, store, ["3"])
    assert erase.erase(study, store, ["3"]).snapshots == ["000001"]
    assert (counts(), files_that_hold("zebrafish")) == ([39], [])


def test_erasing_in_the_releases_home_reaches_reports_and_mlflow(released_project, whystars):
    """The release stored this review with its contact details, which a later night has masked."""
    pd.read_csv("all.csv").to_csv("export.csv", index=False)
    whystars("ingest", "study.yaml")
    assert files_that_hold("parent@example.com")
    found = whystars("reviews", "study.yaml", "--containing", "[email]", "--json").json["reviews"]
    asked = [part for review in found for part in ("--review", review["review_id"])]
    assert whystars("erase", "study.yaml", *asked, "--json").json["reviews"] == 2
    assert not files_that_hold("parent@example") + files_that_hold("[email]")
    assert not list(Path(".whystars").rglob("report.html"))
    assert whystars("run", "study.yaml", "--json").json["reviews"]["total"] == 498


@pytest.mark.parametrize(
    ("without", "changed"),
    [
        ([], lambda frame: frame.assign(id=frame["id"] + 100)),
        ([], lambda frame: pd.concat([frame, frame[3:4].assign(id=77, date=pd.Timestamp(2023, 1, 1))])),
        (["id"], lambda frame: frame.replace(SECRET, f"{SECRET}. Thanks.")),
    ],
    ids=["renumbered", "posted twice", "edited"],
)
def test_an_erased_review_stays_out_in_another_form(whystars, without, changed):
    frame = reviews().drop(columns=without)
    frame.assign(rating=frame["rating"].mask(frame["text"] == SECRET)).to_csv("r.csv", index=False)
    whystars("ingest", "r.csv")
    frame.to_csv("r.csv", index=False)
    whystars("ingest", "r.csv")
    (found,) = whystars("reviews", "r.csv", "--containing", "zebrafish", "--json").json["reviews"]
    whystars("erase", "r.csv", "--review", found["review_id"])
    changed(frame).to_csv("r.csv", index=False)
    assert whystars("ingest", "r.csv", "--mode", "replace", "--json").json["accepted"] == 39
    assert not files_that_hold("zebrafish")


def test_an_author_is_erased_from_nights_on_which_their_column_was_not_read(whystars):
    reviews().drop(columns="id").rename(columns={"author": "by"}).to_csv("r.csv", index=False)
    whystars("ingest", "r.csv")
    Path("r.yaml").write_text("sources: [{file: r.csv}]\ncolumns: {author: by}")
    whystars("ingest", "r.yaml")
    assert whystars("erase", "r.yaml", "--author", "Writer 3").code == 0
    assert not files_that_hold("zebrafish")


def test_a_damaged_older_part_goes_too_and_its_snapshot_counts(whystars):
    reviews(30).to_csv("r.csv", index=False)
    whystars("ingest", "r.csv")
    (part,) = Path(".whystars/studies/r/reviews").iterdir()
    part.write_bytes(part.read_bytes()[:-20])
    whystars("ingest", "r.csv")
    assert whystars("erase", "r.csv", "--review", "3", "--json").json["snapshots"] == ["000001", "000002"]
    assert not part.exists()


def test_a_quote_from_the_report_finds_its_review(whystars):
    reviews().replace(SECRET, "Our waiter  Ann was\nrude (very)").to_csv("r.csv", index=False)
    whystars("ingest", "r.csv")
    assert (
        whystars("reviews", "r.csv", "--containing", "waiter [name] was rude (", "--json").json["found"] == 1
    )
