"""Stage: the words behind one aspect's model, and the quotes behind its labels."""

from dataclasses import asdict
from typing import TYPE_CHECKING

import numpy as np

from causal_tasks.cohorts.quotes import examples_of
from causal_tasks.home.artifacts import Artifact, Output
from causal_tasks.report.privacy import with_names_masked
from causal_tasks.results.effect import Explanation
from causal_tasks.stages.cohort import cohort, load_sample
from causal_tasks.stages.encode import encode
from causal_tasks.stages.job import Job
from causal_tasks.stages.label import aspect_index, load_labelled
from causal_tasks.stages.shown import as_quoted, names_of
from causal_tasks.stages.train import train

if TYPE_CHECKING:
    from causal_tasks.text.pretrained import Reader


def explain(job: Job, aspect: str) -> Artifact:
    """An aspect with no overlap is explained too: its words show what gives the treatment away."""
    trained = train(job, aspect)

    def compute() -> Output:
        found = None if trained.summary["reason"] else _attribute(job, aspect, trained)
        rows = (
            cohort(job, aspect).table("members.parquet", ["row"])["row"].to_numpy()
            if found
            else np.empty(0, dtype=int)
        )
        examples = examples_of(load_labelled(job), aspect_index(job, aspect), rows, found)
        words = {"explanation": found and asdict(found), "examples": asdict(examples)}
        return Output(with_names_masked(words, names_of(job).mask))

    return as_quoted(job, job.stored("explain", [trained.key], compute))


def _attribute(job: Job, aspect: str, trained: Artifact) -> Explanation | None:
    if "borrowed" not in trained.summary:  # No unit has text, so there is no model of it.
        return None
    weights = trained.arrays("weights.safetensors")
    if job.study.model == "frozen":
        from causal_tasks.models.frozen.explain import explain_frozen, explained_units

        reader = encoder_of(job)
        return explain_frozen(weights, load_sample(job, aspect, explained_units), reader)

    sample = load_sample(job, aspect)
    if job.study.model == "finetuned":
        from causal_tasks.stages.tune import explain_tuned

        return explain_tuned(job, cohort(job, aspect).key, sample, trained.summary["alpha"])

    from causal_tasks.models.words.explain import explain_words

    assert sample.bags is not None
    return explain_words(weights["contributions"], sample.bags.words)


def encoder_of(job: Job) -> "Reader":
    from causal_tasks.text.encoder import Encoder
    from causal_tasks.text.pretrained import locate

    revision = encode(job).summary["revision"]
    return job.once(("encoder", revision), lambda: Encoder(locate(job.study.encoder, revision)[0]).reader)
