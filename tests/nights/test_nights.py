"""Three nights under the real scheduler: a good one, a broken scrape, and a real change in one effect.

The study runs every minute. Each crawl waits at robots.txt until the test lets the next night begin.
"""

import json
import signal
import threading
from dataclasses import dataclass, field
from datetime import date
from types import SimpleNamespace

import pandas as pd
import psycopg
import pytest
import yaml

from causal_tasks.home.reports import published
from causal_tasks.simulate.schools import simulate_schools
from causal_tasks.simulate.site import Site, serving, site_rows
from causal_tasks.store import open_store
from causal_tasks.study import load_pack, load_study
from tests.web.running import whystars_up

pytestmark = pytest.mark.slow

DAG = "whystars_schools"
ASPECTS = ("bullying", "administration")
DAYS = (date(2025, 3, 1), date(2025, 3, 2), date(2025, 3, 3))
CHANGED = {"bullying": -1.5}


@dataclass
class WaitingSite(Site):
    crawls: threading.Semaphore = field(default_factory=lambda: threading.Semaphore(1))

    def reply(self, target, headers):
        if target == "/robots.txt":
            self.crawls.acquire()
        return super().reply(target, headers)


def reviews():
    """About 2,000 a day."""
    days = (
        simulate_schools(
            190, seed=number, level="review", start=day, days=1, effects=CHANGED if day == DAYS[2] else None
        )
        for number, day in enumerate(DAYS)
    )
    return site_rows(pd.concat(each.reviews for each in days))


@pytest.fixture(scope="module", params=["sqlite", "postgres"])
def nights(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("nights")
    database = request.getfixturevalue("postgres") if request.param == "postgres" else None
    alerts, store = folder / "alerts.jsonl", open_store(folder / ".whystars")
    alerts.touch()
    notifier = json.dumps({"class": "whystars_alerts.FileNotifier", "arguments": {"path": str(alerts)}})
    with serving(WaitingSite(reviews(), today=DAYS[0], page_size=500)) as site:
        study = {
            "name": "schools",
            "sources": [{"pages": [f"{site.url}/json-ld"], "rate": None}],
            "model": "words",
            "schedule": "* * * * *",
            "aspects": [
                each.model_dump(mode="json") for each in load_pack("schools") if each.name in ASPECTS
            ],
        }
        (folder / "study.yaml").write_text(yaml.safe_dump(study))
        options, seen = ["--database", database] if database else [], []
        with whystars_up(folder, *options, stop_with=signal.SIGTERM, WHYSTARS_NOTIFIER=notifier) as up:
            for number, day in enumerate(DAYS, 1):
                if number > 1:
                    site.today, site.faults = day, {1: ["redesign"]} if number == 2 else {}
                    site.crawls.release()
                run = up.finished_run(DAG, number)
                sent = [json.loads(line) for line in alerts.read_text().splitlines()]
                result = published(store, load_study(folder / "study.yaml").name)
                page = up.api.get(up.printed["airflow"] + "/whystars/").text
                seen.append(SimpleNamespace(run=run, published=result, alerts=sent, page=page))
        site.crawls.release()
    return SimpleNamespace(good=seen[0], broken=seen[1], changed=seen[2], database=database, store=store)


def estimates(night):
    return {effect.aspect: effect.estimate for effect in night.published.effects}


def test_the_scheduler_starts_each_night_by_itself(nights):
    runs = [night.run for night in (nights.good, nights.broken, nights.changed)]
    assert [run["run_type"] for run in runs] == ["scheduled"] * 3
    assert [run["state"] for run in runs] == ["success", "failed", "success"]


def test_a_broken_scrape_fails_at_once_and_leaves_the_last_results_published(nights):
    tried = {task["task_id"]: task["state"] for task in nights.broken.run["tasks"] if task["try_number"]}
    assert tried == {"ingest": "failed", "prune": "success"}
    assert nights.broken.published == nights.good.published
    assert f"/view/schools/{nights.good.published.key}" in nights.broken.page


def test_the_next_night_catches_up_and_publishes_the_change(nights):
    assert nights.changed.published.reviews["total"] == len(reviews())
    assert estimates(nights.changed)["bullying"] < estimates(nights.good)["bullying"] - 0.15
    assert f"/view/schools/{nights.changed.published.key}" in nights.changed.page


def test_the_real_change_raises_the_only_effect_alert(nights):
    assert nights.broken.alerts == []
    raised = [
        (each["aspect"], each["snapshot"]) for each in nights.changed.alerts if each["kind"] == "effect"
    ]
    assert raised == [("bullying", nights.changed.published.snapshot)]


def test_the_runs_are_recorded_in_the_chosen_database(nights):
    assert nights.store.local("servers/airflow.db").exists() == (nights.database is None)
    if nights.database:
        with psycopg.connect(nights.database) as connection:
            states = connection.execute("select state from dag_run order by id limit 3").fetchall()
        assert states == [("success",), ("failed",), ("success",)]
