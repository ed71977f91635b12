import random
from collections import Counter
from graphlib import TopologicalSorter

import pytest

from causal_tasks.narrate.checker import check
from causal_tasks.narrate.maps import Edge, SignedMap
from causal_tasks.narrate.pieces import Piece, linearise, split_map
from causal_tasks.narrate.story import narrate

NAMES = [
    *("rain", "Rain", "RAIN", "the rain", "rain fall", "heavy rain", "in rain", "rise in rain", "crops"),
    *("increase", "not", "not happy", "lower prices", "and", "a", "A", "B", "rain raises crops", "stars"),
    *("95", "0.50", "CO2", "3 bedrooms", "cost (net)", "a, b; c.", "Stock.births", "C++", "ßeta", "价格"),
    *('6" pipe', "the word “less”", "time to market", "<b>", "Change In Revenue", "95% interval", "-"),
]


def random_map(seed):
    draw = random.Random(seed)
    nodes = draw.sample(NAMES, draw.randint(1, 12))
    edges = {}
    for _ in range(draw.randint(1, 40)):
        ends, size = (draw.choice(nodes), draw.choice(nodes)), draw.gauss(0, 0.4)
        low, high = size - 0.2, size + 0.2
        kind = "association" if seed % 3 == 0 and draw.random() < 0.3 else "cause"
        if seed % 2 and draw.random() < 0.7:
            edges[ends] = Edge(*ends, (low > 0) - (high < 0), kind, size, low, high, "stars")
        else:
            edges[ends] = Edge(*ends, draw.choice((1, 1, 1, -1, -1, 0)), kind)
    return SignedMap(tuple(edges.values()))


def test_pieces_are_small_and_acyclic_and_hold_every_edge_once():
    for seed in range(300):
        signed = random_map(seed)
        pieces = split_map(signed)
        assert Counter(edge for piece in pieces for edge in piece.edges) == Counter(signed.edges)
        for piece in pieces:
            if len(piece.nodes) == 1:
                assert len(piece.edges) == 1
                continue
            assert len(piece.nodes) <= 4
            graph = TopologicalSorter()
            for edge in piece.edges:
                graph.add(edge.target, edge.source)
            graph.prepare()


def test_the_default_narrator_tells_every_edge_right_whatever_the_names():
    for seed in range(150):
        signed = random_map(seed)
        told = narrate(signed)
        readings = [(check(each.text, Piece(each.edges)), each.text) for each in told.sentences]
        assert [text for reading, text in readings if not reading.faithful] == []
        assert sum(reading.right for reading, _ in readings) == len(signed.edges)
        assert " ".join(told.paragraphs) == " ".join(each.text for each in told.sentences)


@pytest.mark.parametrize(
    ("tags", "line"),
    [
        (True, "<S> <H> rain <POS> <T> crops | <H> crops <NEG> <T> prices <E>"),
        (False, "<S> <H> rain <CAUSES> <T> crops | <H> crops <CAUSES> <T> prices <E>"),
    ],
)
def test_only_tags_give_the_sign_away(tags, line):
    assert linearise(Piece((Edge("rain", "crops", 1), Edge("crops", "prices", -1))), tags) == line


def test_a_sentence_that_fails_is_replaced_and_counted():
    signed = SignedMap((Edge("rain", "crops", 1), Edge("tax", "sales", -1)))
    told = narrate(signed, lambda pieces: ["More rain means more crops", "Tax boosts sales."])
    assert [each.author for each in told.sentences] == ["model", "default"]
    assert told.sentences[1].text == narrate(signed).sentences[1].text
    assert (told.replaced, told.replaced_share) == (1, 0.5)
    assert told.text.startswith("More rain means more crops. ")
    assert "boosts sales" not in told.text
