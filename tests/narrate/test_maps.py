from xml.etree import ElementTree

import pytest

from causal_tasks.narrate.drawing import draw
from causal_tasks.narrate.maps import RATING, map_of
from causal_tasks.narrate.story import narrate
from causal_tasks.results.analysis import Analysis
from causal_tasks.results.effect import Effect, Explanation, Term, Verdict

MARKUP = "<script>&{{x}}"


def effect(aspect, estimate, level, contrast="polarity", **more):
    interval = {"estimate": estimate, "ci_low": estimate - 0.1, "ci_high": estimate + 0.1}
    return Effect(aspect, "ok", contrast=contrast, verdict=Verdict(level, ""), **interval, **more)


@pytest.fixture
def signed():
    lists = {"g+": ("birthday", "tasty"), "g-": (MARKUP,), "Q0+": ("birthday", "view"), "Q1-": (MARKUP,)}
    words = Explanation({head: [Term(word, 0.5) for word in found] for head, found in lists.items()})
    effects = [
        effect("food", 0.8, "solid", explanation=words),
        effect("price", 0.5, "unreliable"),
        effect("parking", -0.3, "tentative", "mention"),
        effect("decor", 0.05, "unclear"),
        Effect("wifi", "not_estimable"),
    ]
    return map_of(Analysis("cafe", "s", "k", "1", "review", "words", "", effects, {}, {}))


def test_only_trusted_effects_are_causes_and_only_words_on_both_sides_confound(signed):
    assert {(edge.source, edge.target, edge.sign, edge.kind) for edge in signed.edges} == {
        ("praise for food", RATING, 1, "cause"),
        ("mention of parking", RATING, -1, "cause"),
        ("praise for decor", RATING, 0, "cause"),
        ("praise for price", RATING, 1, "association"),
        ("the word “birthday”", "praise for food", 1, "association"),
        ("the word “birthday”", RATING, 1, "association"),
        (f"the word “{MARKUP}”", "praise for food", -1, "association"),
        (f"the word “{MARKUP}”", RATING, -1, "association"),
    }


def test_the_words_give_sizes_and_keep_associations_apart(signed):
    causes, associations = narrate(signed).paragraphs
    assert "the rating by 0.80 stars (95% interval 0.70 to 0.90)" in causes
    assert "praise for decor has no clear effect" in causes
    assert "price goes with a higher rating" in associations
    assert " more praise for food and a higher rating." in associations


def test_only_causes_get_arrowheads_and_names_stay_text(signed):
    picture = ElementTree.fromstring(draw(signed))
    assert len(picture.findall("polygon")) == 3
    assert sum("stroke-dasharray" in path.attrib for path in picture.iter("path")) == 5
    assert {each.tag for each in picture.iter()} <= {"svg", "g", "title", "rect", "text", "path", "polygon"}
    assert MARKUP in "".join(picture.itertext())
