"""The reports page, over a home with a published result, a failed gate and a second study."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from bs4 import BeautifulSoup
from fastapi import FastAPI, HTTPException, Request
from fastapi.testclient import TestClient

from causal_tasks.bundle import folder
from causal_tasks.errors import InputError
from causal_tasks.home.reports import analysis_of
from causal_tasks.simulate.schools import simulate_schools
from causal_tasks.snapshots.gate import validate
from causal_tasks.snapshots.ingest import ingest
from causal_tasks.stages.job import Job
from causal_tasks.store import document, open_store
from causal_tasks.study import build_study
from causal_tasks.web import reports

MARKUP = "<script>alert(1)</script>"
SECRET = "not a report"


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    store = open_store(tmp_path_factory.mktemp("reports"))
    aspects = [{"name": MARKUP, "contrast": "mention", "keywords": ["bully", "bullying", "bullied"]}]
    study = build_study({"name": "schools", "model": "words", "aspects": aspects})
    reviews = simulate_schools(50, level="review").reviews
    job = Job(study, store, ingest(study, store, reviews).snapshot)
    reported = job.artifact("report")
    pointer = document({"snapshot": job.snapshot.id, "folder": reported.folder})
    store.write("studies/schools/published.json", pointer)
    with pytest.raises(InputError, match="quality gate"):
        validate(study, store, ingest(study, store, reviews.head(100)).snapshot)
    ingest(build_study({"name": "private"}), store, reviews.head(50))
    return reported


@pytest.fixture
def home(made, tmp_path):
    return Path(shutil.copytree(made.store.url(), tmp_path / "home"))


def client_of(home, user="admin"):
    def user_of(request: Request):
        if "user" not in request.headers:
            raise HTTPException(401)
        return request.headers["user"]

    app = FastAPI()
    may_read = lambda user, study: user in ("admin", study)  # noqa: E731
    app.mount("/whystars", reports.reports_app(str(home), user_of, may_read, "/login"))
    return TestClient(app, headers={"user": user})


def rows_of(reply, table):
    rows = BeautifulSoup(reply.text, "html.parser").select(f"table[aria-label='{table}'] tbody tr")
    return [[cell.get_text(" ", strip=True) for cell in row.select("td")] for row in rows]


def test_the_page_lists_snapshots_with_their_gates_and_results(home, made):
    failed, passed = rows_of(client_of(home).get("/whystars/studies/schools"), "Snapshots")
    assert (failed[0], *failed[2:]) == ("000002", "100", "failed", "none")
    assert (passed[0], passed[3]) == ("000001", "passed")
    assert passed[4] == f"review design, words model {made.key[:6]} published"


def test_published_effects_are_listed_and_their_names_stay_text(home, made):
    reply = client_of(home).get("/whystars/")
    (effect,) = analysis_of(made).effects
    assert [row[:2] for row in rows_of(reply, "Published effects")] == [[MARKUP, f"{effect.estimate:+.2f}"]]
    assert "<script" not in reply.text
    assert "default-src 'none'" in reply.headers["content-security-policy"]


def test_following_links_reaches_every_snapshot_and_the_report(home, made, monkeypatch):
    monkeypatch.setattr(reports, "RECENT", 1)
    monkeypatch.setattr(reports, "PAGE_SIZE", 1)
    client, pages, queue = client_of(home, "schools"), {}, ["/whystars/"]
    while queue:
        if (address := queue.pop()) not in pages:
            pages[address] = reply = client.get(address).raise_for_status()
            links = BeautifulSoup(reply.text, "html.parser").select("a[href^='/'], iframe")
            queue += [link.get("href") or link["src"] for link in links]
    assert {row[0] for page in pages.values() for row in rows_of(page, "Snapshots")} == {"000001", "000002"}
    page = pages[f"/whystars/reports/schools/{made.key}"]
    assert page.content == made.path("report.html").read_bytes()
    assert page.headers["content-security-policy"].startswith("sandbox; default-src 'none'")


def test_a_user_sees_only_the_studies_they_may_read(home, made):
    client = client_of(home, "private")
    assert "schools" not in client.get("/whystars/").text
    assert client.get("/whystars/studies/private").status_code == 200
    assert client.get("/whystars/studies/schools").status_code == 404
    assert client.get(f"/whystars/reports/schools/{made.key}").status_code == 404


def test_a_study_in_a_newer_format_hides_no_other(home):
    (home / "studies/private/snapshots/000001.json").write_text('{"format": 999}')
    reply = client_of(home).get("/whystars/")
    assert "Upgrade whystars" in reply.text
    assert len(rows_of(reply, "Snapshots")) == 2


def test_an_empty_home_says_what_to_do(tmp_path):
    assert "press Trigger" in client_of(tmp_path / "new").get("/whystars/").text


def test_no_address_reaches_anything_but_a_report(home, made):
    outside = home.parent / "report.html"
    outside.write_text(SECRET)
    (cohort,) = (home / "studies/schools/cohort").iterdir()
    addresses = [
        f"reports/schools/{made.key}/effects.json",
        f"reports/schools/{made.key}%2Fmanifest.json",
        f"reports/schools/{cohort.name}",
        f"reports/schools/..%2Fcohort%2F{cohort.name}",
        f"reports/private/{made.key}",
        "reports/schools/..%2F..%2F..%2F..%2Freport.html",
        f"reports/schools/{str(outside).replace('/', '%2F')}",
        "reports/%2E%2E/%2E%2E",
        "reports/schools/%00",
        f"reports/schools/{'a' * 5000}",
        "studies/%2E%2E",
        "studies/schools/published.json",
    ]
    client = client_of(home)
    assert {each: client.get(f"/whystars/{each}").status_code for each in addresses} == dict.fromkeys(
        addresses, 404
    )


@pytest.mark.parametrize("through", ["link", "manifest"])
def test_a_tampered_store_leads_to_no_file_outside_it(home, made, through):
    outside, manifest = home.parent / "report.html", home / made.folder / "manifest.json"
    outside.write_text(SECRET)
    if through == "link":
        (home / made.files / "report.html").unlink()
        (home / made.files / "report.html").symlink_to(outside)
    else:
        fields = made.store.read_json(f"{made.folder}/manifest.json")
        manifest.write_bytes(document(fields | {"attempt": "../../../../.."}))
    assert client_of(home).get(f"/whystars/reports/schools/{made.key}").status_code == 404


def test_an_emptied_report_is_named_and_not_served(home, made):
    (home / made.files / "report.html").write_bytes(b"")
    reply = client_of(home).get(f"/whystars/reports/schools/{made.key}")
    assert (reply.status_code, "report.html is damaged" in reply.text) == (503, True)


def test_in_airflow_every_route_needs_the_login(home, made, tmp_path):
    env = {name: value for name, value in os.environ.items() if not name.startswith("AIRFLOW_")}
    env |= {
        "AIRFLOW_HOME": str(tmp_path / "airflow"),
        "AIRFLOW__CORE__PLUGINS_FOLDER": str(folder("plugins")),
        "WHYSTARS_HOME": str(home),
    }
    script, found = Path(__file__).with_name("visit_plugin.py"), tmp_path / "found.json"
    done = subprocess.run([sys.executable, script, made.key, found], env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    visits = json.loads(found.read_text())
    assert {f"GET /reports/schools/{made.key}", "GET /docs", "GET /openapi.json"} < set(visits["anonymous"])
    assert set(visits["anonymous"].values()) == {401}
    assert set(visits["wrong token"].values()) == {403}
    served = {route for route, status in visits["logged in"].items() if status == 200}
    pages = ("", "studies/schools", f"view/schools/{made.key}", f"reports/schools/{made.key}")
    assert served == {f"GET /{page}" for page in pages}
