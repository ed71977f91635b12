"""Each task's time-out, and its note on what to do when it fails."""

from dataclasses import dataclass

_MEMORY = (
    "If it ran out of memory, raise `memory` for pods, or set the study's `subsample`. Then clear the task."
)


@dataclass(frozen=True)
class Task:
    hours: float
    does: str
    remedy: str

    @property
    def note(self) -> str:
        return f"{self.does}\n\n**If it fails:** {self.remedy}"


TASKS = {
    "ingest": Task(
        6,
        "Fixes the run's settings, and reads the sources into a snapshot. A trial picks a stored snapshot.",
        "the log names the setting, file or site at fault. Fix it, and trigger a new run.",
    ),
    "validate": Task(
        1,
        "Checks the snapshot against the quality gate.",
        "open the Data Docs that the log names. If the source is at fault, fix it and trigger a new run. "
        "If the change is real, trigger one with **Accept**.",
    ),
    "snapshot": Task(
        0.25,
        "Updates the snapshot asset. Skipped unless a new snapshot has passed the gate.",
        "check that the home can be written to, and clear the task. The results do not wait for it.",
    ),
    "plan": Task(
        2,
        "Lists the aspects, shards and folds, and finds out whether there is anything new to do.",
        "if no pack fits the reviews, list `aspects` in the study file and trigger a new run.",
    ),
    "split": Task(
        2,
        "Cuts reviews into clauses. Skipped, with all up to `report`, when nothing is new.",
        "give the worker more memory or disk, as the log says, and clear the task.",
    ),
    "encode_shard": Task(
        6,
        "Encodes one share of the new clauses. Skipped when they are few enough for one task.",
        "check that the encoder can be downloaded, and that a pod's node has a working GPU. Clear the task: "
        "vectors that were stored are kept.",
    ),
    "encode": Task(
        6,
        "Encodes what the shards left, and gathers the vectors.",
        f"check the study's `encoder`, and that it can be downloaded. {_MEMORY}",
    ),
    "label": Task(
        6,
        "Finds each aspect's mentions and their polarity.",
        "check the study's `sentiment` model and label columns. After an edit, trigger a new run.",
    ),
    "tune": Task(
        12,
        "Fine-tunes one fold of one aspect. Skipped unless the model is `finetuned`.",
        "if it timed out or filled the GPU, ask for less under the study's `tuning` and trigger a new run. "
        "Otherwise clear it: finished folds are kept.",
    ),
    "train": Task(
        6,
        "Chooses an aspect's cohort, then fits and calibrates its model.",
        f"too few reviews is never the cause, as that only makes an aspect not estimable. {_MEMORY}",
    ),
    "refit": Task(
        12,
        "Fits the baselines and placebos that stand beside an aspect's effect.",
        f"the aspect's own model is kept. {_MEMORY}",
    ),
    "estimate": Task(
        1,
        "Estimates an aspect's effect from the stored predictions.",
        "if it asks for torch, the earlier work is gone or whystars was upgraded. Trigger a new run.",
    ),
    "explain": Task(
        6,
        "Attributes an aspect's model to words.",
        f"the effect is stored, but the report waits for this. {_MEMORY}",
    ),
    "report": Task(
        1,
        "Writes the report and its exports.",
        "check that the home has room, and clear the task. The last report stays published.",
    ),
    "publish": Task(
        1,
        "Makes the result current, unless this is a trial, and logs it to MLflow.",
        "check MLFLOW_TRACKING_URI and the server. No result is lost, and the next night catches up.",
    ),
    "alerts": Task(
        1,
        "Tells the notifier of each changed verdict or effect, once. Skipped in a trial.",
        "check WHYSTARS_NOTIFIER and its connection, and clear the task. The results are already published.",
    ),
    "prune": Task(
        2,
        "Deletes the work that no kept snapshot needs, after a failed night too. Skipped in a trial.",
        "the log names the setting or file at fault. No result needs it, and the next night tries again.",
    ),
    "audit": Task(
        24,
        "Plants known effects in the reviews, and tests whether the study's settings recover them.",
        f"nothing that is published depends on it. {_MEMORY}",
    ),
}
