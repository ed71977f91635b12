"""What things are called in MLflow, which allows few characters and short values."""

import hashlib
import json
import re
from typing import Any

RUN_TAG = "whystars.run"
SNAPSHOT_TAG = "whystars.snapshot"
REPORT_TAG = "whystars.report"
TRIAL_TAG = "whystars.trial"
ASPECT_TAG = "whystars.aspect"
DECISION_TAG = "whystars.champion"
ERASED_TAG = "whystars.erased"
NOTE_TAG = "mlflow.note.content"
PARENT_TAG = "mlflow.parentRunId"
# The only metrics whose names come from reviews, and not from the study.
WORDED_METRICS = PROPOSALS, NARRATIVES = "proposals/", "narratives/"
DIGEST_LENGTH = 32
MAX_PARAMETER_LENGTH = 6000
MAX_NAME_LENGTH = 100


def experiment_name(study: str) -> str:
    return f"whystars_{study}"


def model_name(study: str, design: str, aspect: str) -> str:
    """Each design answers its own question, and so has a champion of its own."""
    return f"{experiment_name(study)}_{design}_{safe_name(aspect)}"


def safe_name(text: str) -> str:
    """A name that had to change gets a digest, so that no two meet."""
    allowed = re.sub(r"[^\w -]+", "_", text)[:MAX_NAME_LENGTH].strip()
    return text if allowed == text else f"{allowed}-{digest(text)[:6]}"


def as_text(value: Any) -> str:
    """A parameter. One too long for MLflow ends in a digest of the whole, so that a change still shows."""
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    if len(text) <= MAX_PARAMETER_LENGTH:
        return text
    ending = f"... {digest(text)}"
    return text[: MAX_PARAMETER_LENGTH - len(ending)] + ending


def digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:DIGEST_LENGTH]
