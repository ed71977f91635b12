import pytest

from causal_tasks.narrate.checker import Findings, check
from causal_tasks.narrate.maps import Edge
from causal_tasks.narrate.pieces import Piece

CHAIN = Piece((Edge("rain", "crops", 1), Edge("crops", "prices", -1)))
MEASURED = Piece((Edge("noise", "the rating", -1, "cause", -0.314, -0.5, -0.128, "stars"),))


@pytest.mark.parametrize(
    "text",
    [
        "Rain increases crops, which reduces prices.",
        "Crops are boosted by rain; prices are lowered by crops.",
        "When rain falls, crops decline. Prices rise if crops go down.",
        "A drop in rain leads to fewer crops, which leads to higher prices.",
        "The more rain, the more crops; more crops cause prices to fall.",
    ],
)
def test_faithful_wording_passes(text):
    assert check(text, CHAIN) == Findings(right=2)


@pytest.mark.parametrize(
    ("text", "reading"),
    [
        ("Less rain raises crops. Crops lower prices.", Findings(right=1, flipped=1)),
        ("Rain is raised by crops. Crops lower prices.", Findings(right=1, reversed=1)),
        ("Rain raises crops.", Findings(right=1, missing=1)),
        ("Rain raises crops and prices. Crops lower prices.", Findings(right=2, invented=1)),
        ("Rain raises crops by 20. Crops lower prices.", Findings(right=2, invented=1)),
        ("Rain raises crops. Crops lower prices. Rain lowers crops.", Findings(right=1, flipped=1)),
        ("Rain never raises crops. Crops lower prices.", Findings(right=1, missing=1, unread=1)),
        ("Rain raises crops. Crops lower prices and hunger.", Findings(right=1, missing=1, unread=1)),
        ("Rain causes crops. Crops lower prices.", Findings(right=1, missing=1, unread=1)),
        ("", Findings(missing=2)),
        ("rain and " * 400, Findings(missing=2, unread=1)),
    ],
)
def test_each_fault_is_named(text, reading):
    assert check(text, CHAIN) == reading
    assert not reading.faithful


def test_which_after_a_decrease_has_two_meanings_and_fails():
    piece = Piece((Edge("frost", "crops", -1), Edge("crops", "exports", 1)))
    assert check("Frost lowers crops, which raises exports.", piece).unread == 1


@pytest.mark.parametrize(
    ("figures", "faithful"),
    [
        ("by 0.31 stars (95% interval -0.50 to -0.13)", True),
        ("by about 0.3 stars", True),
        ("by 0.41 stars", False),
        ("by 0.5 stars", False),
        ("by 0 stars", False),
        ("by 0.31%", False),
        ("by 0.31 stars (95% interval -0.50 to 0.13)", False),
    ],
)
def test_a_figure_must_be_the_edges_own(figures, faithful):
    assert check(f"Noise lowers the rating {figures}.", MEASURED).faithful is faithful


def test_neither_an_association_nor_an_unclear_effect_may_be_told_as_a_signed_cause():
    assert check("Rain raises crops.", Piece((Edge("rain", "crops", 1, "association"),))).invented == 1
    assert check("Rain raises crops.", Piece((Edge("rain", "crops", 0),))).flipped == 1
