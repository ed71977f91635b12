"""A person's first visit, in headless Chromium. Screenshots are left in the test's folder."""

import re
import shutil
from urllib.parse import urlsplit

import pytest
import yaml
from playwright.sync_api import expect, sync_playwright

from causal_tasks.home.artifacts import Artifact
from causal_tasks.home.reports import analysis_of, list_results
from causal_tasks.report.wording import signed
from causal_tasks.runners.local import run
from causal_tasks.simulate.schools import simulate_schools
from causal_tasks.store import open_store
from causal_tasks.study import load_study
from tests.web.running import whystars_up

pytestmark = pytest.mark.slow

DAG = "whystars_schools"
CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


@pytest.fixture
def study(tmp_path):
    simulate_schools(160, level="review").reviews.to_csv(tmp_path / "reviews.csv", index=False)
    aspect = {"name": "bullying", "contrast": "mention", "keywords": ["bully", "bullying", "bullied"]}
    settings = {"sources": [{"file": "reviews.csv"}], "model": "words", "schedule": None, "aspects": [aspect]}
    (tmp_path / "study.yaml").write_text(yaml.safe_dump({"name": "schools", **settings}))
    return load_study(tmp_path / "study.yaml")


@pytest.fixture
def browser():
    if not CHROMIUM:
        pytest.skip("Chromium is not on PATH")
    expect.set_options(timeout=120_000)
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=CHROMIUM, args=FLAGS) as chromium,
    ):
        yield chromium


def first_page(browser, printed, hosts):
    """It answers MLflow's prompt for a password, and adds each host that it asks to `hosts`."""
    login = {"username": printed["user"], "password": printed["password"], "origin": printed["mlflow"]}
    context = browser.new_context(
        viewport={"width": 1400, "height": 1000}, locale="en-US", http_credentials=login
    )
    context.set_default_timeout(120_000)
    context.on("request", lambda request: hosts.add(urlsplit(request.url).hostname))
    return context.new_page()


def log_in(page, printed):
    """From a link to the reports, as in an alert."""
    assert page.goto(f"{printed['airflow']}/whystars/").status == 401
    page.get_by_role("link", name="Log in").click()
    page.locator("[name=username]").fill(printed["user"])
    page.locator("[name=password]").fill(printed["password"])
    page.keyboard.press("Enter")
    expect(page.get_by_role("link", name="Open the published report")).to_be_visible()


def trigger_with_design(page, airflow, design, screenshot):
    page.goto(f"{airflow}/dags/{DAG}")
    page.get_by_role("button", name="Trigger").first.click()
    form = page.get_by_role("dialog")
    form.get_by_role("combobox", name="Design").press("ArrowDown")
    page.get_by_role("option", name=design).click()
    page.screenshot(path=screenshot)
    form.get_by_role("button", name="Trigger", exact=True).click()
    page.wait_for_url("**/runs/**")


def open_report(page, design):
    page.get_by_role("link", name="Reports").click()
    frame = page.frame_locator("iframe")
    frame.get_by_role("link", name=f"{design} design").click()
    report = frame.frame_locator("iframe")
    expect(report.get_by_role("heading", name="What moves the rating")).to_be_visible()
    return report


def compare_in_mlflow(page, runs):
    with page.expect_popup() as opened:
        page.get_by_role("link", name="MLflow", exact=True).click()
    mlflow = opened.value
    mlflow.get_by_role("button", name="Model training").click()
    mlflow.get_by_role("link", name=DAG).first.click()
    for name in runs:
        row = mlflow.get_by_role("row").filter(has=mlflow.get_by_role("link", name=name))
        row.get_by_role("checkbox", name="toggle row selection").check()
    mlflow.get_by_role("button", name="Compare").click()
    expect(mlflow.get_by_role("heading", name="Comparing 2 Runs")).to_be_visible()
    return mlflow


def test_a_trial_from_the_form_can_be_read_and_compared_with_a_run_by_hand(study, browser, tmp_path):
    store, hosts = open_store(tmp_path / ".whystars"), set()
    (by_hand,) = run(study, store).effects
    with whystars_up(tmp_path) as up:
        page = first_page(browser, up.printed, hosts)
        log_in(page, up.printed)
        trigger_with_design(page, up.printed["airflow"], "entity", tmp_path / "form.png")
        assert up.finished_run(DAG, 1)["state"] == "success"
        results = {result.design: result for result in list_results(store, study.name)}
        assert (results["review"].published, results["entity"].published) == (True, False)
        (trial,) = analysis_of(Artifact.open(store, results["entity"].folder)).effects

        report = open_report(page, "entity")
        expect(report.get_by_role("row", name="bullying").first).to_contain_text(signed(trial.estimate))
        assert report.locator("body").evaluate("() => window.origin") == "null"
        page.screenshot(path=tmp_path / "report.png")
        page.frame_locator("iframe").get_by_role("link", name="All reports").click()
        expect(page.frame_locator("iframe").get_by_role("table", name="Snapshots")).to_be_visible()

        mlflow = compare_in_mlflow(page, ["000001 review words", "000001 entity words"])
        expect(mlflow.get_by_role("row", name=re.compile("^design review entity"))).to_be_visible()
        expect(mlflow.get_by_role("link", name="bullying/estimate")).to_be_visible()
        for effect in (by_hand, trial):
            expect(mlflow.get_by_text(f"{round(effect.estimate, 3):g}", exact=True).first).to_be_visible()
        mlflow.screenshot(path=tmp_path / "compare.png")
    assert hosts - {None} == {"127.0.0.1"}
    logs = store.local("servers").rglob("*.log")
    assert not [path for path in logs if up.printed["password"].encode() in path.read_bytes()]
