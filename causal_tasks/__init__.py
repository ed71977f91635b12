"""Which aspects of reviews move star ratings, by how much, and how far to trust it."""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

from causal_tasks.bundle import VERSION as __version__

if TYPE_CHECKING:
    from causal_tasks.api import analyze, discover, estimate_effect
    from causal_tasks.errors import InputError
    from causal_tasks.results.effect import Effect

__all__ = ["Analysis", "Effect", "InputError", "__version__", "analyze", "discover", "estimate_effect"]

# These libraries report usage unless told otherwise before they are imported.
os.environ.setdefault("GX_ANALYTICS_ENABLED", "false")
os.environ.setdefault("MLFLOW_DISABLE_TELEMETRY", "true")
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
# Idle OpenMP threads spin for milliseconds by default, which slows two jobs on one machine severalfold.
os.environ.setdefault("GOMP_SPINCOUNT", "10000")

_HOMES = {
    "analyze": "api",
    "discover": "api",
    "estimate_effect": "api",
    "Analysis": "results.analysis",
    "Effect": "results.effect",
    "InputError": "errors",
}


def __getattr__(name: str) -> Any:
    """Import on first use, so that `--help` and DAG parsing load nothing heavy."""
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
