"""Choices that are made once for a study, so that they cannot change overnight."""

from collections.abc import Callable
from typing import Any

from causal_tasks.home.paths import Paths
from causal_tasks.store import Store, document


def pinned(
    store: Store, study: str, name: str, choose: Callable[[], dict[str, Any] | None]
) -> dict[str, Any] | None:
    """If `choose` gives None, nothing is pinned, and it is asked again next time."""
    key = Paths(study).pin(name)
    if not store.exists(key):
        if (choice := choose()) is None:
            return None
        store.create(key, document(choice))
    return store.read_json(key)
