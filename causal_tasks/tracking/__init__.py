"""MLflow: an experiment for each study, a run for each result, and a child and a model for each aspect."""

from causal_tasks.tracking.client import TrackingUnavailable, follow_move, page_of, run_url, tracking_uri
from causal_tasks.tracking.deletion import delete_runs
from causal_tasks.tracking.erasure import erase_runs
from causal_tasks.tracking.models import Candidate, Champion, Decision
from causal_tasks.tracking.places import sqlite_uri
from causal_tasks.tracking.runs import DataSet, log_analysis

__all__ = [
    "Candidate",
    "Champion",
    "DataSet",
    "Decision",
    "TrackingUnavailable",
    "delete_runs",
    "erase_runs",
    "follow_move",
    "log_analysis",
    "page_of",
    "run_url",
    "sqlite_uri",
    "tracking_uri",
]
