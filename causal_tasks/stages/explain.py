"""Stage: the words behind one aspect's model, and the quotes behind its labels."""

from dataclasses import asdict

import numpy as np

from causal_tasks.effects.results import Explanation
from causal_tasks.explain.examples import examples_of
from causal_tasks.stages.cohort import cohort, load_cohort, load_sample
from causal_tasks.stages.encode import encode
from causal_tasks.stages.job import Artifact, Job, Output
from causal_tasks.stages.label import aspect_index, load_labelled
from causal_tasks.stages.train import train


def explain(job: Job, aspect: str) -> Artifact:
    """An aspect with no overlap is explained too: its words show what gives the treatment away."""
    trained = train(job, aspect)

    def compute() -> Output:
        found = None if trained.summary["reason"] else _attribute(job, aspect, trained)
        rows = load_cohort(job, aspect).members["row"].to_numpy() if found else np.empty(0, dtype=int)
        examples = examples_of(load_labelled(job), aspect_index(job, aspect), rows, found)
        return Output({"explanation": found and asdict(found), "examples": asdict(examples)})

    return job.stored("explain", [trained.key], compute)


def _attribute(job: Job, aspect: str, trained: Artifact) -> Explanation | None:
    sample, weights = load_sample(job, aspect), trained.arrays("weights.safetensors")
    if sample.bags is None:
        return None
    if job.study.model == "words":
        from causal_tasks.explain.linear import explain_words

        return explain_words(weights["pull"], sample.bags.words)

    if job.study.model == "finetuned":
        from causal_tasks.stages.tune import explain_tuned

        return explain_tuned(job, cohort(job, aspect).key, sample, trained.summary["alpha"])

    from causal_tasks.explain.frozen import explain_frozen
    from causal_tasks.text.encoder import Encoder
    from causal_tasks.text.pretrained import locate

    folder, _ = locate(job.study.encoder, encode(job).summary["revision"])
    return explain_frozen(weights, sample, Encoder(folder).reader)
