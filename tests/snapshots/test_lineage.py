import gzip
import json
import shutil
from contextlib import suppress
from types import SimpleNamespace

import pandas as pd
import pytest

from causal_tasks.errors import InputError
from causal_tasks.ingest import scrape
from causal_tasks.snapshots import ingest as stage
from causal_tasks.snapshots.choice import find_snapshot
from causal_tasks.snapshots.gate import gate_status, validate
from causal_tasks.snapshots.ingest import ingest
from causal_tasks.snapshots.reviews import load_quarantine, load_reviews
from causal_tasks.store import open_store
from causal_tasks.study import build_study

SITE = build_study({"name": "inn", "sources": [{"pages": "http://127.0.0.1:9/reviews"}]})


def reviews(start, stop):
    numbers = pd.RangeIndex(start, stop)
    return pd.DataFrame(
        {
            "id": [f"r{n:04}" for n in numbers],
            "entity": [f"inn {n % 3}" for n in numbers],
            "date": pd.Timestamp(2024, 1, 1) + pd.to_timedelta(numbers, unit="D"),
            "rating": numbers % 5 + 1,
            "title": None,
            "text": [f"This was our visit number {n} to the place" for n in numbers],
            "author": [f"Writer {n}" for n in numbers],
            "wing": "east",
        }
    )


@pytest.fixture
def store(tmp_path):
    return open_store(tmp_path / "home")


@pytest.fixture
def night(tmp_path, store):
    """Save tonight's export and ingest it."""

    def run(frame, mode="append", file="r.csv", **settings):
        frame.to_csv(tmp_path / file, index=False)
        study = build_study({"name": "inn", "sources": [{"file": file, "mode": mode}], **settings}, tmp_path)
        done = ingest(study, store)
        return SimpleNamespace(**vars(done), study=study, reviews=load_reviews(store, study, done.snapshot))

    return run


@pytest.fixture
def site(monkeypatch):
    """Stands in for the crawler: its state is how many of `site.reviews` it has handed over, and for what."""
    site = SimpleNamespace(reviews=reviews(0, 0))

    def crawl(source, state, secret, fields):
        new = site.reviews.iloc[state["seen"] if state and state["fields"] == list(fields) else 0 :].astype(
            "str"
        )
        return scrape.Crawl(
            new, {"seen": len(site.reviews), "fields": fields}, {"complete": True, "sentence": "Read."}
        )

    monkeypatch.setattr(scrape, "crawl", crawl)
    return site


def judged(study, store, snapshot):
    with suppress(InputError):
        validate(study, store, snapshot)
    return gate_status(study, store, snapshot)


@pytest.mark.parametrize("without", [[], ["id"], ["id", "author"], ["id", "author", "entity", "date"]])
def test_rolling_exports_add_up_to_the_whole(tmp_path, night, without):
    whole = reviews(0, 50).drop(columns=without)
    for start in (0, 15, 30):
        done = night(whole[start : start + 20])
    assert (done.read, done.accepted, done.snapshot.reviews) == (20, 20, 50)
    assert done.snapshot.digest == ingest(done.study, open_store(tmp_path / "other"), whole).snapshot.digest
    assert not night(whole[35:]).changed


def test_an_appended_edit_is_a_new_version_of_one_review(night):
    night(reviews(0, 5))
    assert night(reviews(2, 3).assign(rating=1)).reviews["rating"].tolist() == [1, 2, 1, 4, 5]


def test_row_numbers_that_restart_each_night_are_refused(night):
    night(reviews(0, 30).assign(id=range(30)))
    with pytest.raises(InputError, match="does not identify"):
        night(reviews(30, 60).assign(id=range(30)))


@pytest.mark.parametrize("without", [[], ["id", "author", "date"]])
def test_with_no_mode_dropping_the_oldest_reviews_names_the_setting(night, without):
    whole = reviews(0, 30).drop(columns=without)
    night(whole[:20], None)
    assert night(whole.drop(index=7), None).snapshot.reviews == 29
    with pytest.raises(InputError, match=r"`mode: append`.*--mode replace"):
        night(whole[10:], None)
    assert night(whole[10:], "replace").snapshot.reviews == 20


def test_a_file_that_vanishes_from_a_glob_is_an_error(tmp_path, store):
    study = build_study({"name": "inn", "sources": [{"file": "*.csv"}]}, tmp_path)
    reviews(0, 10).to_csv(tmp_path / "a.csv")
    reviews(10, 20).to_csv(tmp_path / "b.csv")
    ingest(study, store)
    for name, cause in (("b.csv", "b.csv is gone"), ("a.csv", "no file")):
        (tmp_path / name).unlink()
        with pytest.raises(InputError, match=cause):
            ingest(study, store)


def test_a_new_covariate_or_file_name_loses_no_review(night):
    night(reviews(0, 3))
    done = night(reviews(2, 4), file="later.csv", covariates="wing")
    assert done.reviews["field:wing"].fillna("").tolist() == ["", "", "east", "east"]
    assert night(reviews(4, 5)).snapshot.reviews == 5


def test_a_quiet_night_keeps_the_scale(night):
    night(reviews(0, 20).assign(rating=list(range(1, 11)) * 2))
    assert night(reviews(21, 23)).snapshot.scale == (1, 10)


def test_a_moved_project_keeps_its_pinned_scale(tmp_path, store):
    (tmp_path / "here").mkdir()
    settings = {"name": "inn", "sources": [{"file": "a.csv"}, {"file": "b.csv"}]}
    reviews(0, 20).to_csv(tmp_path / "here/a.csv")
    reviews(20, 40).to_csv(tmp_path / "here/b.csv")
    ingest(build_study(settings, tmp_path / "here"), store)
    shutil.move(tmp_path / "here", tmp_path / "there")
    reviews(20, 40).eval("rating = rating * 2").to_csv(tmp_path / "there/b.csv")
    with pytest.raises(InputError, match="last snapshot"):
        ingest(build_study(settings, tmp_path / "there"), store)


def test_a_failed_night_is_left_out_until_it_is_accepted(night, store):
    good = night(reviews(0, 100))
    assert judged(good.study, store, good.snapshot) == "passed"
    bad = night(reviews(100, 500).assign(rating=1))
    assert judged(good.study, store, bad.snapshot) == "failed"
    assert find_snapshot(store, good.study, as_of=bad.snapshot.ingested_at.date()) == good.snapshot
    assert night(reviews(500, 505)).snapshot.reviews == 105
    validate(good.study, store, bad.snapshot, accept=True)
    assert night(reviews(500, 505)).snapshot.reviews == 505


def test_a_bad_night_that_was_never_checked_is_left_out_too(night, store):
    good = night(reviews(0, 100))
    validate(good.study, store, good.snapshot)
    night(reviews(100, 500).assign(rating=1))
    assert judged(good.study, store, night(reviews(500, 505)).snapshot) == "failed"
    assert night(reviews(500, 506)).snapshot.reviews == 106


def test_crawls_accumulate_and_a_night_with_nothing_new_changes_nothing(site, store):
    for count, read, changed in ((10, 10, True), (14, 4, True), (14, 0, False)):
        site.reviews = reviews(0, count)
        done = ingest(SITE, store)
        assert (done.read, done.changed, done.snapshot.reviews) == (read, changed, count)
        assert done.crawls[0]["complete"]
    study = SITE.model_copy(update={"covariates": ("wing",)})
    assert load_reviews(store, study, ingest(study, store).snapshot)["field:wing"].tolist() == ["east"] * 14


def test_a_crawls_state_never_runs_ahead_of_the_reviews(site, store, monkeypatch):
    site.reviews = reviews(0, 10)
    ingest(SITE, store)
    site.reviews = reviews(0, 15)
    with monkeypatch.context() as patch:
        patch.setattr(stage, "changes", lambda *_: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            ingest(SITE, store)
    assert ingest(SITE, store).snapshot.reviews == 15


def test_pages_read_on_a_failed_night_are_read_again(site, store):
    site.reviews = reviews(0, 20).assign(rating=5)
    assert judged(SITE, store, ingest(SITE, store).snapshot) == "failed"
    site.reviews = reviews(0, 20)
    assert judged(SITE, store, ingest(SITE, store).snapshot) == "passed"


def test_totals_and_endless_reviews_are_quarantined(night, store):
    frame = reviews(0, 4)
    frame.loc[1, "text"] = "word " * 30_000
    done = night(pd.concat([frame, pd.DataFrame({"id": ["Total"], "rating": [3]})]))
    assert (done.read, done.accepted) == (5, 3)
    reasons = load_quarantine(store, done.study, done.snapshot)["reason"].tolist()
    assert reasons == ["the review is over 100,000 characters", "the line is a total or an average"]


def test_amazons_export_is_read_from_s3_with_no_mapping(bucket, whystars):
    row = {
        "overall": 5.0,
        "reviewTime": "03 4, 2020",
        "reviewerID": "A1",
        "asin": "B01",
        "style": {"Size:": "M"},
    }
    row |= {"reviewText": "Fits well", "summary": "Nice", "unixReviewTime": 1583280000, "image": ["a.jpg"]}
    for name in "AB":
        lines = "".join(json.dumps(row | {"reviewerID": f"{name}{n}"}) + "\n" for n in range(3))
        open_store(bucket).write(f"{name}.json.gz", gzip.compress(lines.encode()))
    assert whystars("ingest", f"{bucket}/A.json.gz").code == 0
    study, store = build_study({"name": "shop", "sources": [{"file": f"{bucket}/*.gz"}]}), open_store(bucket)
    found = load_reviews(store, study, ingest(study, store).snapshot)[["entity", "date", "rating", "text"]]
    assert found.to_numpy().tolist() == [["B01", pd.Timestamp(2020, 3, 4), 5, "Nice\nFits well"]] * 6


def test_the_command_line_sets_the_mode_and_lists_snapshots(tmp_path, whystars):
    reviews(0, 20).to_csv(tmp_path / "r.csv")
    assert "no snapshot" in whystars("snapshots", "r.csv").out
    assert whystars("validate", "r.csv").code == 2
    whystars("ingest", "r.csv")
    whystars("validate", "r.csv")
    reviews(10, 30).to_csv(tmp_path / "r.csv")
    assert "--mode append" in whystars("ingest", "r.csv").err
    whystars("ingest", "r.csv", "--mode", "append")
    listed = whystars("snapshots", "r.csv", "--json").json["snapshots"]
    assert [(each["reviews"], each["read"], each["gate"]) for each in listed] == [
        (20, 20, "passed"),
        (30, 20, None),
    ]
    (tmp_path / "r.csv").unlink()
    assert whystars("validate", "r.csv", "--as-of", "2099-01-01", "--json").json["snapshot"] == "000002"
