"""Nights that must be stopped, or must do no harm, and honest ones that must pass."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from causal_tasks.errors import Damaged, GateFailed, InputError
from causal_tasks.ingest import scrape
from causal_tasks.snapshots import reads
from causal_tasks.snapshots.gate import validate
from causal_tasks.snapshots.ingest import ingest
from causal_tasks.snapshots.reviews import load_reviews
from causal_tasks.store import open_store
from causal_tasks.study import build_study

SPAM = "the teachers are wonderful and caring but this school is a scam so keep your children far away"


@pytest.fixture(scope="module")
def honest(by_review):
    reviews = by_review.reviews.sort_values("date", ignore_index=True)[:1500]
    return reviews[["entity", "date", "rating", "text"]].assign(author=[f"w{n}" for n in range(1500)])


@pytest.fixture
def night(tmp_path):
    """Save tonight's export, ingest it and, if asked, put it through the gate."""
    store = open_store(tmp_path / "home")

    def run(content, mode=None, gate=False, source=(), **settings):
        (tmp_path / "r.csv").write_text(content if isinstance(content, str) else content.to_csv(index=False))
        study = build_study(
            {"name": "inn", "sources": [{"file": "r.csv", "mode": mode, **dict(source)}], **settings},
            tmp_path,
        )
        done = ingest(study, store)
        if gate:
            validate(study, store, done.snapshot)
        return SimpleNamespace(**vars(done), reviews=load_reviews(store, study, done.snapshot))

    return run


def near_copies(like, count, seed=0):
    """Each lacks one word of the pattern, and ends in one of its own."""
    random, words = np.random.default_rng(seed), SPAM.split()
    texts = [
        " ".join([*np.delete(words, random.integers(len(words))), "".join(random.choice(list("abcdefg"), 6))])
        for _ in range(count)
    ]
    return like.sample(count, replace=True, random_state=seed).assign(text=texts, rating=1, author=None)


@pytest.mark.parametrize("mode", [None, "append", "replace"])
@pytest.mark.parametrize("renamed", [{"entity": "hotel", "date": "when"}, {"author": "by"}])
def test_a_column_that_vanishes_stops_the_night_until_it_is_named(night, honest, mode, renamed):
    night(honest[:100], mode)
    with pytest.raises(InputError, match=f"the {next(iter(renamed))} was in the column"):
        night(honest[:110].rename(columns=renamed), mode)
    assert night(honest[:110].rename(columns=renamed), mode, columns=renamed).snapshot.reviews == 110


def test_a_column_that_goes_blank_stops_the_night(night, honest):
    night(honest[:100], "append")
    with pytest.raises(InputError, match="no review has its date"):
        night(honest[100:110].assign(date=None), "append")


def test_a_new_column_takes_only_an_empty_role(night, honest):
    night(honest[:100].drop(columns="date").rename(columns={"rating": "score"}), "append")
    done = night(honest[:100].assign(score=honest["rating"], rating=6 - honest["rating"]), "append")
    assert (done.columns["rating"], done.columns["date"], done.snapshot.reviews) == ("score", "date", 100)


@pytest.mark.parametrize("mode", [None, "append"])
@pytest.mark.parametrize(
    "columns",
    [
        {"entity": ""},
        {"entity": "wing"},
        {"date": ""},
        {"author": ""},
        {"title": "head"},
        {"rating": "other"},
        {"id": "number"},
        {"text": ["text", "head"]},
        {"text": "head"},
    ],
    ids=str,
)
def test_changing_only_the_columns_neither_loses_nor_doubles_a_review(night, honest, mode, columns):
    frame = honest[:200].assign(
        wing=["east", "west"] * 100,
        head=[f"Visit {n}" for n in range(200)],
        other=6 - honest["rating"],
        number=range(200),
    )
    frame.loc[:9, "text"] = "Fine"
    night(frame, mode)
    assert night(frame, mode, columns=columns).snapshot.reviews == 200


def test_kept_reviews_are_recognised_nights_after_the_columns_changed(night, honest):
    night(honest[:200], "append", columns={"entity": ""})
    assert night(honest[150:250], "append").snapshot.reviews == 250
    assert night(honest[:260], "append").reviews["entity"].count() == 260


def test_correcting_a_sources_settings_doubles_no_review(night, honest):
    frame = honest[:100].assign(date=[f"{n % 12 + 1}/{n // 12 + 1}/2020" for n in range(100)])
    night(frame, "append", source={"date_format": "%d/%m/%Y", "scale": [0, 5]})
    assert night(frame, "append", source={"date_format": "%m/%d/%Y", "scale": [1, 5]}).snapshot.reviews == 100


def test_reviews_that_nothing_but_their_old_text_tells_apart_are_not_guessed_at(night, honest):
    frame = honest[:50][["rating", "text"]].assign(head=[f"Visit {n}" for n in range(50)])
    night(frame, "append")
    with pytest.raises(InputError, match="--mode replace"):
        night(frame, "append", columns={"text": "head"})


@pytest.mark.parametrize("mode", [None, "replace"])
@pytest.mark.parametrize("order", ["date", "entity"])
def test_a_file_that_is_cut_short_is_stopped(night, honest, mode, order):
    whole = honest[:400].sort_values(order).drop(columns="author").to_csv(index=False)
    night(whole, mode)
    with pytest.raises(InputError, match="cut short"):
        night(whole[: len(whole) * 82 // 100], mode)


@pytest.mark.parametrize("mode", [None, "replace"])
def test_an_older_copy_is_stopped(night, honest, mode):
    night(honest[:400], mode, gate=True)
    with pytest.raises(GateFailed, match=r"newest reviews.*older copy"):
        night(honest[:390], mode, gate=True)


@pytest.mark.parametrize("ids", [True, False])
@pytest.mark.parametrize(("old", "new"), [(100, 100), (90, 100)])
def test_an_older_copy_undoes_no_edit(night, honest, ids, old, new):
    frame = honest.assign(id=range(1500)) if ids else honest.copy()
    edited = frame[:new].copy()
    edited.loc[5, ["text", "rating"]] = "On reflection it was not so", 2
    if old == new:
        night(frame[:old], "append")
    first = night(edited, "append")
    assert first.snapshot.reviews == new
    assert night(frame[:old], "append").snapshot == first.snapshot
    # With newer reviews beside it, the first version is the reviewer's last word.
    assert "On reflection it was not so" not in night(frame[:120], "append").reviews["text"].tolist()


def test_an_authors_second_review_of_a_day_is_no_edit_of_the_first(night, honest):
    night(honest[:50], "append")
    second = honest[49:50].assign(text="Parking costs extra, annoyingly")
    assert night(pd.concat([second, honest[50:60]]), "append").snapshot.reviews == 61


@pytest.mark.parametrize("ids", [True, False])
@pytest.mark.parametrize("known", [0, 20, 30])
def test_a_row_cut_in_its_text_never_stays(night, ids, known):
    frame = pd.DataFrame(
        {
            "id": range(30),
            "rating": [1, 4] * 15,
            "text": [f"Stay {n} was fine. We liked it" for n in range(30)],
        }
    )
    frame = frame if ids else frame.drop(columns="id")
    whole = frame.to_csv(index=False)
    if known:
        night(frame[:known], "append")
        assert set(night(whole[:-6], "append").reviews["text"]) <= set(frame["text"])
    night(whole[:-13], "append")
    assert sorted(night(whole, "append").reviews["text"]) == sorted(frame["text"])


def test_a_file_that_never_ends_its_last_line_loses_no_row(night, honest):
    for stop in (30, 60):
        done = night(honest[stop - 30 : stop].to_csv(index=False).rstrip(), "append")
    assert done.snapshot.reviews == 60


def test_a_file_that_changes_while_it_is_read_is_not_stored(night, honest, tmp_path, monkeypatch):
    scan = reads.scan_table

    def rewritten(*arguments):
        honest[:60].to_csv(tmp_path / "r.csv", index=False)
        return scan(*arguments)

    with monkeypatch.context() as patch:
        patch.setattr(reads, "scan_table", rewritten)
        with pytest.raises(ConnectionError, match="changed while it was being read"):
            night(honest[:100])
    assert night(honest[:100]).snapshot.reviews == 100


@pytest.mark.parametrize("mode", [None, "append"])
def test_a_burst_is_held_aside_night_after_night_until_it_is_released(night, honest, mode):
    night(honest[:800], mode)
    so_far = [honest[:800]]
    for number in range(3):
        tonight = honest[800 + 10 * number : 810 + 10 * number]
        so_far.append(pd.concat([tonight, near_copies(tonight, 29, number)]))
        done = night(so_far[-1] if mode else pd.concat(so_far), mode)
        assert done.snapshot.reviews == 810 + 10 * number
        assert [burst["reviews"] for burst in done.held] == [29 * (number + 1)]
        assert done.read == done.accepted + done.quarantined
    assert any("87 near-identical reviews" in note for note in done.notes)
    content, release = so_far[-1] if mode else pd.concat(so_far), {"release": [done.held[0]["name"]]}
    assert night(content, mode, quality=release).snapshot.reviews == 830 + 87
    assert night(content, mode).snapshot.reviews == 830


def test_honest_reviews_pass_the_gate_beside_a_large_burst(night, honest):
    night(honest[:700], gate=True)
    done = night(pd.concat([honest, near_copies(honest, 500)]), gate=True)
    assert (done.snapshot.reviews, done.held[0]["reviews"]) == (1500, 500)


def test_a_burst_in_the_first_file_or_a_few_at_a_time_is_found_by_its_dates(night, honest):
    assert night(pd.concat([honest, near_copies(honest[900:905], 12)])).snapshot.reviews == 1500


def test_a_phrase_that_people_always_use_is_no_burst(night, honest):
    steady = near_copies(honest, 150).assign(date=honest["date"][::10].to_numpy())
    frame = pd.concat([honest, steady]).sort_values("date")
    assert [night(frame[:stop]).snapshot.reviews for stop in (1100, 1650)] == [1100, 1650]


def test_small_nights_are_judged_together(night, honest):
    night(honest[:800], "append", gate=True)
    with pytest.raises(GateFailed, match="new or edited reviews are rated 100%"):  # noqa: PT012
        for start in range(800, 828, 4):
            night(honest[start : start + 4].assign(rating=1), "append", gate=True)


def test_ratings_out_of_five_are_not_added_to_ratings_out_of_ten(night, honest):
    tens = honest[:400].assign(rating=honest["rating"] * 2 - honest.index.to_series() % 2)
    night(tens, "append", gate=True)
    with pytest.raises(GateFailed, match="lower half of its scale"):
        night(honest[400:425], "append", gate=True)
    assert night(tens[:10], "append").snapshot.reviews == 400


def test_ratings_out_of_ten_are_not_added_to_ratings_out_of_five(night, honest):
    night(honest[:400], "append")
    with pytest.raises(InputError, match="now seem to go up to 10"):
        night(honest[400:412].eval("rating = rating * 2"), "append")


@pytest.mark.parametrize("kind", ["reviews", "quarantine", "reads", "gates"])
@pytest.mark.parametrize("mode", [None, "append"])
def test_damage_is_mended_from_a_source_that_still_has_every_review(night, honest, tmp_path, kind, mode):
    first = night(honest[:100], mode, gate=True)
    for file in (tmp_path / "home/studies/inn" / kind).iterdir():
        file.write_bytes(file.read_bytes()[:50].ljust(file.stat().st_size, b"\0"))
    pd.testing.assert_frame_equal(night(honest[:100], mode, gate=True).reviews, first.reviews)


@pytest.mark.parametrize("kind", ["reviews", "snapshots"])
def test_damage_that_would_lose_kept_reviews_names_the_file(night, honest, tmp_path, kind):
    night(honest[:100], "append")
    (file,) = (tmp_path / "home/studies/inn" / kind).iterdir()
    file.write_bytes(file.read_bytes()[:-50])
    with pytest.raises(Damaged, match=f"{file.name} is damaged. Restore"):
        night(honest[100:120], "append")


@pytest.mark.parametrize(
    ("mode", "complete", "left"), [("replace", True, 38), ("replace", False, 40), ("append", True, 40)]
)
def test_what_a_site_deletes_leaves_after_a_complete_crawl_that_replaces(
    honest, tmp_path, monkeypatch, mode, complete, left
):
    study = build_study({"name": "inn", "sources": [{"pages": "http://127.0.0.1:9/reviews", "mode": mode}]})
    for rows in (honest[:40], honest[2:40]):
        crawled = scrape.Crawl(
            rows.astype("str").assign(id=None, title=None), {}, {"complete": complete, "sentence": ""}
        )
        monkeypatch.setattr(scrape, "crawl", lambda *_, crawled=crawled: crawled)
        done = ingest(study, open_store(tmp_path))
    assert done.snapshot.reviews == left


def test_ids_that_restart_are_refused_however_long_the_history(night, honest):
    night(honest[:400].assign(id=range(400)), "append")
    with pytest.raises(InputError, match="does not identify"):
        night(honest[400:415].assign(id=range(15)), "append")


def test_a_file_that_is_cut_between_two_rows_is_stopped(night, honest):
    whole = honest[:600].sort_values("entity")
    night(whole)
    with pytest.raises(InputError, match="cut short"):
        night(whole[:580])


@pytest.mark.parametrize(("day", "window"), [("2091-01-01", slice(90, 120)), (None, slice(0, 99))])
def test_neither_a_mistyped_year_nor_one_deletion_blocks_an_edit(night, honest, day, window):
    frame = honest.assign(id=range(1500))
    frame.loc[3, "date"] = pd.Timestamp(day or frame.loc[3, "date"])
    night(frame[:100], "append")
    frame.loc[95, "text"] = "Edited"
    assert "Edited" in night(frame[window], "append").reviews["text"].tolist()


def test_the_order_of_day_and_month_is_remembered(night, honest):
    night(honest[:2].assign(date=["25/03/2021", "12/31/1969"]), "append")
    assert night(honest[2:3].assign(date="03/04/2021"), "append").reviews["date"].max() == pd.Timestamp(
        2021, 4, 3
    )


@pytest.mark.parametrize(
    "changed",
    [
        lambda spam: spam.assign(text="Total scam, stay away!"),
        lambda spam: spam.assign(rating=[1] * 35 + [5] * 5),
        lambda spam: spam.assign(date=None),
    ],
    ids=["short", "a few the other way", "undated"],
)
def test_other_kinds_of_burst_are_held_too(night, honest, changed):
    spam = changed(near_copies(honest[795:800], 40))
    frame = honest[:800] if spam["date"].count() else honest[:800].assign(date=None)
    assert night(pd.concat([frame, spam])).snapshot.reviews == 800


def test_a_site_keeps_its_reviews_when_it_is_named_or_its_token_changes(honest, tmp_path, monkeypatch):
    def night(rows, **source):
        frame = rows.astype("str").assign(id=None, title=None)
        monkeypatch.setattr(
            scrape, "crawl", lambda *_: scrape.Crawl(frame, {}, {"complete": True, "sentence": ""})
        )
        return ingest(
            build_study({"name": "inn", "sources": [source]}), open_store(tmp_path)
        ).snapshot.reviews

    night(honest[:40], pages="http://127.0.0.1:9/old")
    with pytest.raises(InputError, match=r"`name: 127\.0\.0\.1:9/~"):
        night(honest[30:40], pages="http://127.0.0.1:9/new")
    assert night(honest[30:40], pages="http://127.0.0.1:9/old", name="site") == 40
    assert night(honest[35:45], pages="http://127.0.0.1:9/new", name="site") == 45


def test_a_deleted_snapshots_verdict_passes_to_no_other(night, honest, tmp_path):
    night(honest[:400], gate=True)
    night(honest[:450], gate=True)
    (tmp_path / "home/studies/inn/snapshots/000002.json").unlink()
    assert night(honest[:460]).snapshot.id == "000003"
