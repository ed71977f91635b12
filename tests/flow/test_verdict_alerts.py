from types import SimpleNamespace

import pandas as pd
import pytest

from causal_tasks.stages import alerts


@pytest.fixture
def alerts_over(monkeypatch):
    """The nights, from 0, on which a series of verdicts raises an alert, with each alert's message."""
    monkeypatch.setattr(alerts, "load_split_reviews", lambda job: pd.DataFrame({"date": [pd.NaT]}))
    monkeypatch.setattr(alerts, "analysis_of", lambda report: report)

    def play(levels):
        record, raised = {}, {}
        for night, level in enumerate(levels):
            effect = SimpleNamespace(aspect="price", verdict=SimpleNamespace(level=level, sentence=""))
            job = SimpleNamespace(artifact=lambda _, effect=effect: SimpleNamespace(effects=[effect]))
            record = alerts._tonight(job, record)
            for alert in record["alerts"]:
                raised[night] = alert["message"].strip()
        return raised

    return play


def test_a_verdict_that_comes_back_for_good_is_announced_once(alerts_over):
    assert alerts_over(["unreliable", *["solid"] * 20, *["unreliable"] * 60]) == {
        1: "price: the verdict went from unreliable to solid.",
        27: "price: the verdict went from solid to unreliable.",
    }


def test_a_verdict_on_the_edge_is_announced_once(alerts_over):
    assert list(alerts_over(["solid", "solid", "unreliable", "unreliable"] * 25)) == [2]
