import re
from dataclasses import replace
from html.parser import HTMLParser

import pytest

from causal_tasks.report.axis import axis_over
from causal_tasks.report.changes import changes
from causal_tasks.report.page import render_page
from causal_tasks.report.scatter import scatter
from causal_tasks.results.effect import Explanation, Segment, Step, Term
from causal_tasks.results.trend import Point

MARKUP = """"><script src="x.js"></script><img src=x onerror=alert(1)></style>{{ 6 * 7 }}{% raw %}&amp;"""


class Page(HTMLParser):
    def __init__(self, analysis):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(render_page(analysis))

    def handle_starttag(self, tag, attrs):
        self.tags.append((tag, dict(attrs)))

    def handle_data(self, data):
        self.text += data

    def positions(self, tag, attribute, kind=None):
        found = (
            each[attribute]
            for name, each in self.tags
            if name == tag and each.get("class") == kind and attribute in each
        )
        return [float(length[:-1]) for length in found if length.endswith("%")]


def with_text(analysis, text):
    effect = replace(
        analysis.effects[0],
        aspect=text,
        reason=text,
        notes=[text],
        segments=[Segment(text, text, 5, reason=text)],
        cohort=[Step(text, 5)],
        explanation=Explanation({"g+": [Term(text, 1.0)]}),
    )
    return replace(
        analysis, study=text, question=text, notes=[text], settings={text: [text]}, effects=[effect]
    )


@pytest.mark.parametrize(
    "expected",
    [
        "How much does each aspect move one reviewer's rating?",
        "+0.80 to +1.20",
        "5,678",
        "The restaurants pack covers these reviews best.",
        "that praise or fault it",
        "+0.97 to +1.37",
        "+0.91 to +1.35",
        "Only 3 of its reviews are negative.",
        "0.831",
        "wordQ0-",
        "A fifth of the units have a propensity near 1.",
        "Only 7 reviews are negative.",
        "snap0123",
        "waiter, wait staff",
        "whystars 9.8.7",
        "Our waiter was a delight",
        "Nobody took our order",
        "The waiter wore green",
        "A lovely terrace",
        "The groups still differ in length.",
        "Each effect over time",
        "Praised (1,200)",
        "Good service lifts the rating.",
    ],
)
def test_the_page_shows_every_part_of_the_analysis(analysis, expected):
    assert expected in Page(analysis).text


def test_markup_in_any_name_stays_text(analysis):
    plain = Page(with_text(analysis, re.sub(r"[^\s]", "x", MARKUP)))
    marked = Page(with_text(analysis, MARKUP))
    assert [(tag, *attrs) for tag, attrs in marked.tags] == [(tag, *attrs) for tag, attrs in plain.tags]
    assert marked.text.count(MARKUP) >= 10


def test_the_page_runs_nothing_and_fetches_nothing(analysis):
    page = Page(analysis)
    policies = [attrs["content"] for _, attrs in page.tags if "http-equiv" in attrs]
    assert policies[0].startswith("default-src 'none';")
    assert "script" not in {tag for tag, _ in page.tags}
    links = [attrs[name] for _, attrs in page.tags for name in ("href", "src") if name in attrs]
    assert all(link.startswith(("#", "data:")) for link in links)
    assert "url(" not in page.text


def test_marks_lie_on_one_linear_scale_in_rank_order(analysis):
    page = Page(analysis)
    zero = page.positions("line", "x1", "zero")[0]
    adjusted = page.positions("circle", "cx", "adjusted")
    star = adjusted[0] - zero

    def stars(positions):
        return pytest.approx([(position - zero) / star for position in positions], abs=0.01)

    assert star > 0
    assert stars(adjusted) == [1.0, -0.5]
    assert stars(page.positions("svg", "x")) == [2.0, -1.5]
    assert stars(page.positions("line", "x1", "interval")) == [0.8, -0.8]
    assert stars(page.positions("line", "x2", "interval")) == [1.2, -0.2]


def test_a_page_with_nothing_estimated_says_so(analysis):
    page = Page(replace(analysis, effects=analysis.effects[2:]))
    assert "No aspect could be estimated" in page.text
    assert "None" not in page.text


@pytest.mark.parametrize("values", [[], [0.0], [1e-12], [-0.003], [0.3, 0.6], [-2.1, 0.4], [-40, 85, None]])
def test_an_axis_holds_zero_and_every_value_with_few_ticks(values):
    axis = axis_over(values)
    assert 0 in axis.ticks
    assert 2 <= len(axis.ticks) <= 7
    assert all(0 <= float(axis.at(value)[:-1]) <= 100 for value in values if value is not None)


def test_a_change_is_an_effect_that_left_its_interval_or_a_new_verdict(analysis):
    def changed(*before):
        found = changes(replace(analysis, trend={"service": [Point("000001", "2025-01-01", *before)]}))
        return [change.moved for change in found]

    assert changed(0.95, 0.75, 1.15, "tentative") == []
    assert changed(0.5, 0.3, 0.7, "tentative") == [True]
    assert changed(0.95, 0.75, 1.15, "solid") == [False]
    assert changed(None, None, None, None) == [False]


def test_the_page_says_what_an_effect_was_before(analysis):
    before = [Point("000001", "2025-01-01", None, None, None, None)]
    before.append(Point("000002", "2025-01-02", 0.47, 0.3, 0.7, "solid"))
    text = Page(replace(analysis, trend={"service": before, "parking": before})).text
    assert "Since snapshot 000002, of 2025-01-02" in text
    assert text.count("+0.47 solid") == 2


def test_names_in_the_scatter_plot_never_share_a_place(analysis):
    dots = scatter([replace(analysis.effects[0], aspect=f"aspect {number}") for number in range(9)]).dots
    places = [dot.name_at for dot in dots if dot.name_at]
    assert 2 <= len(places) == len(set(places)) < len(dots)


def test_the_largest_study_fits_in_five_megabytes(analysis):
    segments = [Segment("region", f"{number} {'&' * 300}", 10**6, 1.0, 0.9, 1.1) for number in range(300)]
    effects = [replace(analysis.effects[0], aspect=f"aspect {n}", segments=segments) for n in range(200)]
    points = [Point(f"{number:06}", "2025-01-01", 1.0, 0.9, 1.1, "solid") for number in range(90)]
    trend = {effect.aspect: points for effect in effects}
    page = render_page(replace(analysis, effects=effects, trend=trend, settings={"keywords": ["&"] * 10**5}))
    assert len(page.encode()) < 5_000_000
    assert 'id="aspect-200"' in page
    assert "the rest is in effects.json" in page


def test_a_notebook_shows_a_short_escaped_table(analysis):
    marked = with_text(analysis, MARKUP)
    for result in (marked, marked.effects[0]):
        assert "+0.80 to +1.20" in result._repr_html_()
        assert "&lt;script" in result._repr_html_()
        assert "<script" not in result._repr_html_()
    assert "Only 7 reviews are negative." in analysis.effects[2]._repr_html_()
    assert repr(analysis.effects[0]) == "<Effect of 'service': +1, tentative>"
    assert repr(analysis) == "<Analysis of 'bistros' at snapshot snap0123: 3 aspects>"
