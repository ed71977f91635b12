"""The `finetuned` model on the paper's benchmark at p = 0.9, with short real reviews as the text."""

import re
import tempfile

import numpy as np
import pandas as pd
import torch

from benchmarks.common import parser, read, timed
from causal_tasks.cohorts.cohort import finish
from causal_tasks.cohorts.from_table import Roles, draft_from_table
from causal_tasks.cohorts.samples import sample_of
from causal_tasks.effects.estimators import Predictions, aipw, naive
from causal_tasks.fitting.cohorts import fit_study
from causal_tasks.labels.pretrained import read_texts
from causal_tasks.models.data import Fold, Sample
from causal_tasks.models.finetuned.explain import explain_finetuned
from causal_tasks.models.finetuned.tune import tune
from causal_tasks.results.effect import Term
from causal_tasks.simulate.planted import COMPLAINTS, Draw, draw
from causal_tasks.store import Store, open_store
from causal_tasks.study import Study, build_study
from causal_tasks.study.tuning import Tuning
from causal_tasks.text.pretrained import hardware, locate
from causal_tasks.text.sentences import split_sentences

REVIEW_WORDS = (10, 25)
PLANTED_WORDS = set(re.findall(r"\w+", " ".join(COMPLAINTS).lower()))


def planted_sample(reviews: pd.Series, units: int, study: Study, store: Store) -> tuple[Sample, Draw]:
    """One short review a unit. The hidden class has a complaint put in among its sentences."""
    random = np.random.default_rng(study.seed)
    known, texts = draw(units, 0.9, 0.4, random), []
    short = reviews[reviews.str.split().str.len().between(*REVIEW_WORDS)].drop_duplicates()
    for review, hidden in zip(short.sample(units, random_state=random), known.hidden, strict=True):
        sentences = split_sentences(review)
        if hidden:
            sentences.insert(random.integers(len(sentences) + 1), str(random.choice(COMPLAINTS)))
        texts.append("\n".join(sentences))
    table = pd.DataFrame({"treatment": known.treatment, "outcome": known.outcome, "text": texts})
    draft, corpus = draft_from_table(table, Roles("treatment", "outcome", "text"))
    tone, vectors = read_texts(store, study, corpus.texts)
    return sample_of(finish(draft, study.seed), corpus.texts, tone, vectors), known


def planted_share(terms: list[Term]) -> str:
    own = [term.weight for term in terms if set(term.word.split()) <= PLANTED_WORDS]
    return f"{sum(own):.0%} of the weight, {len(own)} of {len(terms)} terms"


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--base", default=Tuning().base, help="the encoder (default: %(default)s)")
    arguments.add_argument("--units", type=int, default=1_000)
    given = arguments.parse_args()
    settings = {"model": "finetuned", "sentiment": "lexicon", "tuning": {"base": given.base}}
    study = build_study({"name": "benchmark", **settings})
    # These are the steps of `estimate_effect`, but it keeps no checkpoints, and explanations need them.
    with tempfile.TemporaryDirectory() as home:
        reviews = read(given.data, "professors")["text"].dropna()
        sample, known = planted_sample(reviews, given.units, study, open_store(home))
    folds: dict[int, Fold] = {}

    def kept(own: Sample, alpha: float, fold: int) -> Fold:
        folds[fold] = tune(own, study, alpha, fold)
        return folds[fold]

    fitted, fitting = timed(lambda: fit_study(study, sample, kept))
    base, max_tokens = locate(given.base)[0], study.tuning.max_tokens
    found, explaining = timed(lambda: explain_finetuned(sample, base, max_tokens, folds.__getitem__))

    machine = f"{hardware().device}, {hardware().precision}, {torch.get_num_threads()} threads"
    print(f"{given.base} on {given.units:,} units ({machine})")
    print(f"{fitting:.0f} s to fit and {explaining:.0f} s to explain")
    print(f"{'truth':30}{known.truth:7.3f}")
    first, final = (Predictions.of(fitted.predictions, name) for name in ("calibrated", "second_stage"))
    truths = known.propensity, known.outcome_if_treated, known.outcome_if_untreated
    oracle = Predictions(np.arange(given.units), known.treatment, known.outcome, truths[0], *truths)
    for label, own in (
        ("naive", naive(final)),
        ("first stage, calibrated AIPW", aipw(first)),
        ("headline", aipw(final)),
        ("oracle", aipw(oracle)),
    ):
        ratio = abs(own.estimate / known.truth - 1)
        print(
            f"{label:30}{own.estimate:7.3f}  {own.ci_low:.3f} to {own.ci_high:.3f}  error ratio {ratio:.3f}"
        )
    for label, fit in (("first stage", first), ("second stage", final), ("oracle", oracle)):
        print(f"treatment accuracy, {label}: {np.mean((fit.unbounded > 0.5) == fit.treatment):.3f}")
    for label, terms in {"g-": found.terms["g-"], **found.attention}.items():
        print(f"on the planted text, {label}: {planted_share(terms)}")
    print(f"greatest convergence delta: {max(found.convergence_delta.values()):.3f}")
    print("validation loss by epoch:", np.round(fitted.training.curves["validation_loss"], 3))


if __name__ == "__main__":
    main()
