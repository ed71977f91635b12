from unittest.mock import Mock

import pytest

from causal_tasks.results.discovery import Narratives, Topics
from causal_tasks.stages import discovery


def test_a_passing_fault_is_not_stored_as_the_result(job_of, by_review, monkeypatch):
    find = Mock(side_effect=[OSError("No space left"), Topics(reason="second try")])
    monkeypatch.setattr(discovery, "find_proposals", find)
    monkeypatch.setattr(discovery, "find_narratives", Mock(side_effect=ValueError("no verbs")))
    with pytest.raises(OSError, match="No space left"):
        discovery.discover(job_of(by_review.reviews[:200]))
    found = discovery.discover(job_of(by_review.reviews[:200]))
    assert found.topics.reason == "second try"
    assert found.narratives == Narratives(reason="Narratives could not be found: no verbs")
