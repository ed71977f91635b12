"""What a logged `finetuned` model needs beside its folds' checkpoints."""

from causal_tasks.models.description import anywhere
from causal_tasks.models.interface import Exported, Fitted
from causal_tasks.text.pretrained import locate


def export(fitted: Fitted) -> Exported:
    tuning = fitted.study.tuning
    return Exported(fitted.weights, (anywhere(tuning.base), locate(tuning.base)[1]), tuning.max_tokens)
