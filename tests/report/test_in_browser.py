"""A report from the real pipeline, with markup in everything that users write, in headless Chromium."""

import csv
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import sync_playwright

from causal_tasks import analyze

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="Chromium is not on PATH")

ASPECT = "=<img src=a onerror=alert(1)>{{7*7}}"
ENTITY = "=</table><script>alert(2)</script>{% raw %}"
REMARK = "<svg onload=alert(3)> {{config}} ${name} {% raw %}"


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    random = np.random.default_rng(0)
    rude = random.random(400) < 0.5
    reviews = pd.DataFrame(
        {
            "entity": [f"{ENTITY} {number % 40}" for number in range(len(rude))],
            "rating": 4 - 2 * rude + random.integers(-1, 2, len(rude)),
            "text": [
                f"The service was {'terrible' if bad else 'excellent'} {REMARK} today. We came on day {day}."
                for day, bad in enumerate(rude)
            ],
        }
    )
    aspects = [{"name": ASPECT, "contrast": "polarity", "keywords": ["service"]}]
    home = tmp_path_factory.mktemp("home")
    return Path(analyze(reviews, home=home, model="words", design="review", aspects=aspects).report)


@pytest.fixture(scope="module")
def browser():
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=CHROMIUM, args=["--disable-gpu"]) as chromium,
    ):
        yield chromium


def test_markup_stays_text_and_nothing_is_fetched_even_without_the_content_policy(browser, report):
    page = browser.new_page(bypass_csp=True, offline=True)
    requests, dialogs = [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("dialog", lambda dialog: (dialogs.append(dialog.message), dialog.dismiss()))
    page.goto(report.as_uri())
    assert page.locator("#answer .big").first.inner_text() == ASPECT
    assert ENTITY in page.locator("#entities").inner_text()
    assert ASPECT in page.locator("#map svg").text_content()
    assert REMARK in page.locator(".complaint blockquote").first.text_content()
    assert page.locator("script, img, [onload], [onerror]").count() == 0
    assert (requests, dialogs) == ([report.as_uri()], [])


def test_a_phone_never_scrolls_sideways_and_paper_shows_what_is_folded(browser, report):
    page = browser.new_page(viewport={"width": 390, "height": 800})
    page.goto(report.as_uri())
    folded = page.locator(".checks dd").first
    assert not folded.evaluate("each => each.checkVisibility()")
    page.emulate_media(media="print")
    assert folded.evaluate("each => each.checkVisibility()")
    page.emulate_media(media="screen")
    page.locator("details").evaluate_all("all => all.forEach(each => each.open = true)")
    assert page.evaluate("document.documentElement.scrollWidth") == 390


@pytest.mark.parametrize("name", ["effects.csv", "entities.csv"])
def test_no_exported_name_starts_a_formula(report, name):
    cells = [cell for row in csv.reader(report.with_name(name).read_text().splitlines()) for cell in row]
    assert f"'{ASPECT}" in cells
    assert not [cell for cell in cells if cell.startswith("=")]
