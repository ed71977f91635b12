"""A home that the release made, unpacked somewhere else, opens whole and carries on."""

import html
import json
from pathlib import Path

import pandas as pd
import pytest

from causal_tasks.errors import InputError
from causal_tasks.home.manifests import list_snapshots
from causal_tasks.home.reports import published
from causal_tasks.snapshots.ingest import ingest
from causal_tasks.snapshots.reviews import load_reviews
from causal_tasks.store import document, open_store
from causal_tasks.study import load_study
from causal_tasks.tracking import sqlite_uri


def held_by_snapshot():
    store, study = open_store(), load_study("study.yaml")
    return [load_reviews(store, study, snapshot) for snapshot in list_snapshots(store, study)]


def assert_holds(reviews, rows):
    """The reviews are the first `rows` of the project's all.csv, each once."""
    columns = ["entity", "date", "rating", "text"]
    found, wanted = (
        sorted(frame[columns].assign(text=frame["text"].str[:25]).itertuples(index=False))
        for frame in (reviews, pd.read_csv("all.csv", parse_dates=["date"], dtype={"entity": str})[:rows])
    )
    assert found == wanted


def test_every_snapshot_and_the_published_result_open(released_project):
    first, second = held_by_snapshot()
    assert_holds(first, 160)
    assert_holds(second, 420)
    expected = json.loads(Path("expected.json").read_text())
    result = published(open_store(), load_study("study.yaml").name)
    assert (result.snapshot, result.effects[0].estimate) == (expected["snapshot"], expected["estimate"])


@pytest.mark.parametrize(("start", "stop"), [(120, 420), (250, 500), (420, 500), (0, 500)])
def test_the_next_night_loses_and_doubles_no_review(released_project, whystars, start, stop):
    pd.read_csv("all.csv")[start:stop].to_csv("export.csv", index=False)
    assert whystars("ingest", "study.yaml").code == 0
    assert whystars("validate", "study.yaml").code == 0
    assert_holds(held_by_snapshot()[-1], stop)


def test_the_next_result_continues_the_trend(released_project, whystars):
    pd.read_csv("all.csv")[400:].to_csv("export.csv", index=False)
    result = whystars("run", "study.yaml", "--json").json
    assert result["reviews"]["total"] == 500
    assert "the rating is 'rating', on a scale of 1 to 5" in html.unescape(Path(result["report"]).read_text())
    assert "000002" in [point["snapshot"] for point in result["trend"]["bullying"]]


def test_the_next_night_continues_the_alerts_and_meets_the_champion(released_project, whystars):
    from mlflow import MlflowClient

    store = open_store()
    # The release named a study's folders of history and of alerts alike.
    (line,) = {key.split("/")[3] for key in store.keys("studies/schools/history")}
    last = {"alerts": [], "ends": [], "starts": {}, "verdicts": {"bullying": ["not estimable"]}}
    store.write(f"studies/schools/alerts/{line}/000002.json", document(last))
    pd.read_csv("all.csv")[400:].to_csv("export.csv", index=False)
    assert whystars("run", "study.yaml").code == 0
    (alert,) = whystars("alerts", "study.yaml", "--json").json["alerts"]
    assert "bullying: the verdict went from not estimable to" in alert["message"]
    assert store.exists(f"studies/schools/history/{line}/000003.parquet")

    client = MlflowClient(sqlite_uri(store.local("mlflow/mlflow.db")))
    version = client.get_model_version("whystars_schools_review_bullying", "2")
    assert "for version 1" in version.tags["whystars.champion"]


def test_a_study_that_the_release_named_without_its_letters_is_found(released_project, whystars):
    Path("schools学校.yaml").write_text(Path("study.yaml").read_text().replace("name: schools\n", ""))
    with pytest.raises(InputError, match="`name: schools`"):
        ingest(load_study("schools学校.yaml"), open_store())
    pd.read_csv("all.csv")[400:].to_csv("export.csv", index=False)
    assert whystars("ingest", "schools学校.yaml").code == 0
    assert_holds(held_by_snapshot()[-1], 500)


def test_contact_details_that_the_release_stored_are_not_analysed(released_project):
    assert [reviews["text"].str.contains("[email]", regex=False).sum() for reviews in held_by_snapshot()] == [
        1,
        2,
    ]
