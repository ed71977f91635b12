"""A study of which only some settings can be read."""

from collections.abc import Iterable
from typing import Any, cast

from causal_tasks.study import Study


class _Visible:
    def __init__(self, study: Study, names: frozenset[str]) -> None:
        self.whole, self._names = study, names

    def __getattr__(self, name: str) -> Any:
        if name not in self._names:
            raise AttributeError(f"This stage does not declare the setting '{name}'. See stages/graph.py.")
        return getattr(self.whole, name)

    def model_copy(self, update: dict[str, Any]) -> Study:
        return showing(self.whole.model_copy(update=update), {*self._names, *update})


def showing(study: Study, names: Iterable[str]) -> Study:
    """A stage is keyed on the settings that it declares, so reading another could give a stale result."""
    return cast(Study, _Visible(whole(study), frozenset({"name", "revision", *names})))


def whole(study: Study) -> Study:
    shown: object = study
    return shown.whole if isinstance(shown, _Visible) else study
