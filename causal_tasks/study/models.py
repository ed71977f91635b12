"""The models that a study can name. `models/interface.py` says what each one's code provides."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Model:
    """`about` completes "What reads the text:". `settings` are the study's keys that only this model reads.

    A model that goes `by_fold` is slow, so each fold is a task of its own and is stored as it ends.
    `refit_with` names a cheaper model for the baselines, the placebos and the audit.
    """

    name: str
    about: str
    reads_vectors: bool = True
    sentiment: str = "google/flan-t5-base"
    settings: tuple[str, ...] = ()
    by_fold: bool = False
    refit_with: str | None = None


MODELS = {
    model.name: model
    for model in (
        Model("frozen", "a frozen encoder"),
        Model("finetuned", "a fine-tuned encoder", settings=("tuning",), by_fold=True, refit_with="frozen"),
        Model("words", "word counts, which need no download", reads_vectors=False, sentiment="lexicon"),
    )
}
