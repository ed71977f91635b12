"""Effects and placebos planted in a sample of the study's reviews."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from causal_tasks.cohorts import placebos
from causal_tasks.cohorts.designs import MIN_REVIEWS
from causal_tasks.cohorts.from_reviews import draft_cohort
from causal_tasks.effects.audit import Trial
from causal_tasks.effects.estimators import Predictions, aipw, naive
from causal_tasks.effects.results import Effect
from causal_tasks.errors import InputError
from causal_tasks.simulate import planted
from causal_tasks.stages.audit.ground import Ground, oracle
from causal_tasks.stages.fitting import effect_of, fit_study
from causal_tasks.stages.labelling import label_with_models
from causal_tasks.stages.pretrained import vectors_for
from causal_tasks.store import Store
from causal_tasks.study import Aspect, Study
from causal_tasks.text.corpus import build_corpus
from causal_tasks.text.labelled import Labelled

MIN_UNITS = 300
MAX_REVIEWS = 5_000
MAX_ENTITIES = 2_000
REVIEWS_PER_ENTITY = 10
P, U1 = 0.9, 0.4


@dataclass(frozen=True)
class Bench:
    """`reviews` is a sample with its text, and with each review's `unit` numbered from 0."""

    study: Study
    store: Store
    reviews: pd.DataFrame

    @property
    def units(self) -> int:
        return int(self.reviews["unit"].max()) + 1

    @property
    def subject(self) -> str:
        text = self.reviews["text"].str.lower()
        return min(planted.SUBJECTS, key=lambda word: text.str.contains(word, regex=False).sum())

    def appended(
        self, sentences: np.ndarray | list[str], place: int, text: pd.Series | None = None
    ) -> pd.Series:
        """The text, with each unit's sentence after the unit's first (0) or last (-1) review."""
        unit = self.reviews["unit"]
        own = ~unit.duplicated(keep="first" if place == 0 else "last")
        return (self.reviews["text"] if text is None else text) + np.where(
            own, "\n" + np.array(sentences, object)[unit], ""
        )

    def label(self, text: pd.Series, aspect: Aspect, rating: np.ndarray | None = None) -> Labelled:
        reviews = self.reviews if rating is None else self.reviews.assign(rating=rating[self.reviews["unit"]])
        corpus = build_corpus(text)
        vectors = vectors_for(self.store, self.study, corpus.texts)
        return label_with_models(self.store, self.study, reviews, corpus, [aspect], vectors)[0]

    def effect(self, data: Labelled) -> Effect:
        """The effect of the last aspect."""
        draft = draft_cohort(data, len(data.aspects) - 1, self.study)
        vectors = vectors_for(self.store, self.study, data.corpus.texts)
        return effect_of(draft.blank("planted"), draft, self.study, data.corpus.texts, data.tone, vectors)


def bench_of(data: Labelled, study: Study, store: Store) -> Bench:
    """Plantings use the study's model and its kind of unit, without its windows and subsamples."""
    by_entity = study.design != "review"
    reviews = data.reviews[data.reviews["readable"]].sort_values("key")
    if by_entity:
        reviews = reviews[reviews.groupby("entity")["key"].transform("size") >= MIN_REVIEWS]
        reviews = reviews.groupby("entity").head(REVIEWS_PER_ENTITY)
    unit = pd.factorize(reviews["entity"])[0] if by_entity else np.arange(len(reviews))
    reviews = reviews.assign(unit=unit)[unit < (MAX_ENTITIES if by_entity else MAX_REVIEWS)]
    if (count := reviews["unit"].nunique()) < MIN_UNITS:
        what, remedy = (
            ("entities with enough reviews", "use --design review") if by_entity else ("reviews", "add some")
        )
        raise InputError(f"An audit needs {MIN_UNITS} {what}, and the study has {count}: {remedy}.")
    clauses = data.corpus.clauses[data.corpus.clauses["review"].isin(reviews.index)]
    text = data.corpus.texts["text"].iloc[clauses["row"]].groupby(clauses["review"].to_numpy()).agg(". ".join)
    plain = {
        name: Study.model_fields[name].default for name in ("window", "standardise", "subsample", "balanced")
    }
    study = study.model_copy(update={**plain, "design": "entity" if by_entity else "review"})
    return Bench(
        study, store, reviews.assign(text=text).sort_values("unit", kind="stable", ignore_index=True)
    )


def planted_effects(bench: Bench, draws: int, random: np.random.Generator) -> Iterator[Trial]:
    """The paper's benchmark, with the treatment given."""
    documents = bench.reviews.groupby("unit")["text"].agg("\n".join).tolist()
    ground = Ground.of(documents, planted.COMPLAINTS, bench.study, bench.store)
    for _ in range(draws):
        drawn = planted.draw(bench.units, P, U1, random)
        table = fit_study(bench.study, ground.sample(drawn, np.arange(bench.units), random)).predictions
        fit = Predictions.of(table, bench.study.headline)
        found = aipw(fit)
        yield Trial(
            drawn.truth,
            found.estimate,
            found.ci_low,
            found.ci_high,
            naive(fit).estimate,
            oracle(drawn).estimate,
        )


def planted_texts(bench: Bench, draws: int, random: np.random.Generator) -> Iterator[Trial]:
    """The same with the treatment written into the reviews, so that the labeller has to find it."""
    aspect = Aspect(name="planted", keywords=(bench.subject,))
    for _ in range(draws):
        drawn = planted.draw(bench.units, P, U1, random)
        complaints = np.where(drawn.hidden, random.choice(planted.COMPLAINTS, bench.units), "")
        remarks = planted.remarks(aspect.keywords[0], drawn.treatment, random)
        data = bench.label(bench.appended(remarks, -1, bench.appended(complaints, 0)), aspect, drawn.outcome)
        said = data.labels["label"].groupby(bench.reviews["unit"].to_numpy()[data.labels["review"]]).last()
        right = said.reindex(range(bench.units)) == np.where(drawn.treatment, "positive", "negative")
        yield _trial(bench.effect(data), drawn.truth, oracle(drawn).estimate, float(right.mean()))


def marked_placebos(bench: Bench, draws: int, random: np.random.Generator) -> Iterator[Trial]:
    """Existing sentences count as mentions, and the ratings are the real ones."""
    data = bench.label(bench.reviews["text"], _neutral(bench))
    for _ in range(draws):
        yield _trial(
            bench.effect(placebos.marked_sentences(data, bench.study.design, int(random.integers(2**30))))
        )


def appended_placebos(bench: Bench, draws: int, random: np.random.Generator) -> Iterator[Trial]:
    """A neutral sentence is added to random reviews, and the ratings are the real ones."""
    aspect = _neutral(bench)
    for _ in range(draws):
        chosen = random.random(len(bench.reviews)) < placebos.PLACEBO_SHARE * bench.units / len(bench.reviews)
        text = bench.reviews["text"] + np.where(chosen, f"\nThere is also the {aspect.keywords[0]}", "")
        yield _trial(bench.effect(bench.label(text, aspect)))


def _neutral(bench: Bench) -> Aspect:
    return Aspect(name="placebo", contrast="mention", keywords=(bench.subject,))


def _trial(
    effect: Effect, truth: float = 0.0, best: float | None = None, labelled: float | None = None
) -> Trial:
    return Trial(truth, effect.estimate, effect.ci_low, effect.ci_high, effect.naive, best, labelled)
