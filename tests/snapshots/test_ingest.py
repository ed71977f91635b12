from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pandas as pd
import pytest

from causal_tasks.errors import InputError
from causal_tasks.home.manifests import list_snapshots
from causal_tasks.snapshots.choice import find_snapshot
from causal_tasks.snapshots.ingest import ingest
from causal_tasks.snapshots.reviews import load_quarantine, load_reviews
from causal_tasks.store import open_store
from causal_tasks.study import Study, build_study

STUDY = Study(name="inn")


def reviews(count=20):
    return pd.DataFrame(
        {
            "id": [f"r{n:03}" for n in range(count)],
            "entity": [f"inn {n % 3}" for n in range(count)],
            "date": pd.date_range("2024-01-01", periods=count),
            "rating": [n % 5 + 1 for n in range(count)],
            "text": [f"Visit number {n}" for n in range(count)],
            "author": [f"Writer {n}" for n in range(count)],
        }
    )


@pytest.fixture
def store(tmp_path):
    return open_store(tmp_path / "home [a=1]")


def latest(store, study=STUDY):
    return load_reviews(store, study, find_snapshot(store, study))


def study_of(folder, *sources, **settings):
    return build_study(
        {"name": "inn", "sources": sources or [{"file": "*.csv", "mode": "replace"}], **settings}, folder
    )


@pytest.mark.parametrize("without", [[], ["id"], ["id", "author"], ["id", "author", "entity", "date"]])
def test_neither_row_order_nor_the_home_changes_a_snapshot(tmp_path, without):
    twins = reviews(4).assign(
        rating=5, text=["Great!", "Great!", "Edited", ""], date=pd.Timestamp(2024, 1, 1)
    )
    frame = pd.concat([reviews(), twins]).drop(columns=without)
    first, second = open_store(tmp_path / "a"), open_store(tmp_path / "b")
    shuffled = frame.sample(frac=1, random_state=0)
    assert ingest(STUDY, first, frame).snapshot.digest == ingest(STUDY, second, shuffled).snapshot.digest
    pd.testing.assert_frame_equal(latest(first), latest(second))
    assert not ingest(STUDY, first, shuffled).changed


def test_a_frame_a_csv_and_a_parquet_file_give_one_snapshot(tmp_path, store):
    frame = reviews().assign(floor=[1.0, None] * 10)
    frame.to_csv(tmp_path / "r.csv", index=False, float_format="%g")
    frame.to_parquet(tmp_path / "r.parquet")
    first = ingest(Study(name="inn", covariates="floor"), store, frame)
    for name in ("r.csv", "r.parquet"):
        study = study_of(tmp_path, {"file": name}, covariates="floor")
        assert ingest(study, store).snapshot == first.snapshot
    assert latest(store, study)["field:floor"].fillna("").tolist() == ["1", ""] * 10


def test_every_row_is_accepted_a_duplicate_or_quarantined(tmp_path, store):
    (tmp_path / "r.csv").write_text(
        "id,date,rating,text,author\n"
        "1,2024-02-01,2,Edited,Ann\n1,2024-01-01,4,First,Ann\n"
        "2,2024-01-01,5,Great!,Bo\n3,2024-01-01,5,Great!,Cy\n4,2024-01-01,5,Great!,Cy\n"
        "5,,3.5,,Di\n6,soon,1,a,Ed\n7,,,b,Ed\n8,,good,c,Ed\n9,,99,d,Ed\n10,,1,good, really,Ed\n"
    )
    for changed in (True, False):
        done = ingest(study_of(tmp_path), store)
        assert (done.read, done.accepted, done.duplicates, done.quarantined) == (11, 4, 2, 5)
        assert done.changed == changed
    assert latest(store)["text"].tolist() == ["Edited", "Great!", "Great!", ""]
    quarantine = load_quarantine(store, STUDY, done.snapshot)
    assert quarantine["line"].tolist() == [8, 9, 10, 11, 12]
    assert quarantine["reason"].nunique() == 5


def test_two_people_who_write_the_same_are_two_reviews(store):
    frame = pd.DataFrame({"rating": [5, 5], "text": "Great!"})
    assert ingest(STUDY, store, frame).accepted == 2
    assert ingest(STUDY, store, frame.assign(author="A Google user", date="2024-01-01")).accepted == 2


def test_overlapping_exports_count_each_review_once(tmp_path, store):
    frame = reviews().drop(columns=["id", "author"])
    frame[:15].to_csv(tmp_path / "a.csv", index=False)
    frame[10:].to_csv(tmp_path / "b.csv", index=False, sep=";")
    done = ingest(study_of(tmp_path), store)
    assert (done.accepted, done.duplicates) == (20, 5)


def test_an_id_that_many_reviews_share_is_passed_over_or_if_named_refused(store):
    frame = reviews(60).assign(id=[1, 2, 3] * 20)
    with pytest.raises(InputError, match="does not identify"):
        ingest(Study(name="inn", columns={"id": "id"}), store, frame)
    assert ingest(STUDY, store, frame).accepted == 60
    assert ingest(Study(name="inn", columns={"id": ""}), store, frame).accepted == 60


def test_a_snapshot_stores_only_changes_and_earlier_ones_still_load(store):
    nights = [reviews(), reviews(22).drop(index=0).replace("Visit number 5", "Edited"), reviews()]
    snapshots = [ingest(STUDY, store, night).snapshot for night in nights]
    for night, snapshot in zip(nights, snapshots, strict=True):
        assert load_reviews(store, STUDY, snapshot)["text"].tolist() == night["text"].tolist()
    assert [len(pd.read_parquet(store.path(key))) for key in store.keys("studies/inn/reviews")] == [20, 4, 4]
    assert snapshots[0].digest == snapshots[2].digest != snapshots[1].digest
    assert list_snapshots(store, STUDY) == snapshots


def test_nights_that_rewrite_everything_do_not_pile_up(store):
    for night in range(5):
        ingest(STUDY, store, reviews().assign(text=lambda frame, night=night: frame["text"] + "!" * night))
    assert len(store.read_json("studies/inn/snapshots/000005.json")["parts"]) == 2
    assert latest(store)["text"].str.endswith("!!!!").all()


def test_as_of_goes_by_the_day_of_ingest(store):
    with pytest.raises(InputError, match="whystars ingest"):
        find_snapshot(store, STUDY)
    snapshot = ingest(STUDY, store, reviews()).snapshot
    assert find_snapshot(store, STUDY, as_of=snapshot.ingested_at.date()) == snapshot
    with pytest.raises(InputError, match="as of"):
        find_snapshot(store, STUDY, as_of=snapshot.ingested_at.date() - timedelta(days=1))


def test_names_and_unmapped_columns_are_never_stored(store):
    ingest(STUDY, store, reviews().drop(columns="id").assign(phone="555-0100", rating=[1, 2, 3, None] * 5))
    for key in store.keys("studies"):
        stored = pd.read_parquet(store.path(key)).to_csv() if "parquet" in key else store.read(key).decode()
        assert "Writer" not in stored
        assert "555-0100" not in stored
    with pytest.raises(InputError, match="identifies reviewers"):
        ingest(Study(name="inn", segments="Author"), store, reviews())


def test_sources_are_put_on_the_first_ones_scale(tmp_path, store):
    (tmp_path / "a.csv").write_text("id,rating,text\n1,1,a\n2,4 out of 5,b\n")
    (tmp_path / "b.csv").write_text("id,rating,text\n3,10,c\n4,5,d\n")
    study = study_of(tmp_path, {"file": "a.csv"}, {"file": "b.csv", "scale": [0, 10]})
    assert ingest(study, store).snapshot.scale == (1, 5)
    assert latest(store)["rating"].tolist() == [1, 4, 5, 3]


def test_a_scale_that_changes_partway_or_overnight_names_the_setting(store):
    frame = reviews(120)
    frame.loc[60:, "rating"] *= 2
    with pytest.raises(InputError, match=r"seems to change.*`scale`"):
        ingest(STUDY, store, frame)
    assert ingest(STUDY, store, frame[60:]).snapshot.scale == (1, 10)
    with pytest.raises(InputError, match=r"last snapshot.*`scale`"):
        ingest(STUDY, store, frame[:60])


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "empty"),
        ("text,date\na,\n", "No rating column"),
        ("rating,text\ngood,a\n", "None of the 1 rows"),
    ],
)
def test_bad_input_leaves_earlier_snapshots_intact(tmp_path, store, content, cause):
    good = ingest(STUDY, store, reviews()).snapshot
    (tmp_path / "r.csv").write_text(content)
    with pytest.raises(InputError, match=cause):
        ingest(study_of(tmp_path), store)
    assert list_snapshots(store, STUDY) == [good]


def test_a_crash_before_the_manifest_shows_nothing(store, monkeypatch):
    first = ingest(STUDY, store, reviews()).snapshot
    with monkeypatch.context() as patch:
        patch.setattr(type(store), "create", lambda *_: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            ingest(STUDY, store, reviews(30))
    assert list_snapshots(store, STUDY) == [first]
    assert ingest(STUDY, store, reviews(25)).changed
    assert len(latest(store)) == 25


def test_runs_at_once_each_get_their_own_reviews(store):
    sizes = [10, 20, 20, 30]
    with ThreadPoolExecutor(4) as pool:
        runs = list(pool.map(lambda size: ingest(STUDY, store, reviews(size)), sizes))
    assert [len(load_reviews(store, STUDY, run.snapshot)) for run in runs] == sizes
    assert len(list_snapshots(store, STUDY)) == sum(run.changed for run in runs)
