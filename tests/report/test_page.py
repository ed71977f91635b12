from dataclasses import replace
from html.parser import HTMLParser

import pytest

from causal_tasks.effects.results import Explanation, Segment, Step, Term
from causal_tasks.report.axis import axis_over
from causal_tasks.report.page import render_page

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
    ],
)
def test_the_page_shows_every_part_of_the_analysis(analysis, expected):
    assert expected in Page(analysis).text


def test_markup_in_any_name_stays_text(analysis):
    plain, marked = Page(with_text(analysis, "PLAIN")), Page(with_text(analysis, MARKUP))
    assert marked.tags == plain.tags
    assert marked.text == plain.text.replace("PLAIN", MARKUP)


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
