"""Effects and placebos planted in a sample of the study's reviews."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from causal_tasks.audit.checks import Trial
from causal_tasks.audit.documents import Documents, oracle
from causal_tasks.cohorts import placebos
from causal_tasks.cohorts.designs import MIN_REVIEWS
from causal_tasks.cohorts.from_reviews import draft_cohort
from causal_tasks.effects.estimators import Predictions, aipw, naive
from causal_tasks.errors import InputError
from causal_tasks.fitting.cohorts import Texts, effect_of, fit_study
from causal_tasks.labels.labelled import Labelled
from causal_tasks.labels.pretrained import label_with_models, vectors_for
from causal_tasks.results.effect import Effect
from causal_tasks.simulate import planted
from causal_tasks.store import Store
from causal_tasks.study import Aspect, Study
from causal_tasks.text.corpus import build_corpus

MIN_UNITS = 300
MAX_REVIEWS = 5_000
MAX_ENTITIES = 2_000
REVIEWS_PER_ENTITY = 10
P, U1 = 0.9, 0.4


@dataclass(frozen=True)
class Subset:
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
        return effect_of(
            draft.counts("planted"), draft, self.study, Texts(data.corpus.texts, data.tone, vectors)
        )


def subset_of(data: Labelled, study: Study, store: Store) -> Subset:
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
    return Subset(
        study, store, reviews.assign(text=text).sort_values("unit", kind="stable", ignore_index=True)
    )


def planted_effects(subset: Subset, draws: int, random: np.random.Generator) -> Iterator[Trial]:
    """The paper's benchmark, with the treatment given."""
    documents = subset.reviews.groupby("unit")["text"].agg("\n".join).tolist()
    real = Documents.of(documents, planted.COMPLAINTS, subset.study, subset.store)
    for _ in range(draws):
        drawn = planted.draw(subset.units, P, U1, random)
        table = fit_study(subset.study, real.sample(drawn, np.arange(subset.units), random)).predictions
        fit = Predictions.of(table, subset.study.headline)
        found = aipw(fit)
        yield Trial(
            drawn.truth,
            found.estimate,
            found.ci_low,
            found.ci_high,
            naive(fit).estimate,
            oracle(drawn).estimate,
        )


def planted_texts(subset: Subset, draws: int, random: np.random.Generator) -> Iterator[Trial]:
    """The paper's benchmark with the treatment written into the reviews, so the labeller must find it."""
    aspect = Aspect(name="planted", keywords=(subset.subject,))
    for _ in range(draws):
        drawn = planted.draw(subset.units, P, U1, random)
        complaints = np.where(drawn.hidden, random.choice(planted.COMPLAINTS, subset.units), "")
        remarks = planted.remarks(aspect.keywords[0], drawn.treatment, random)
        data = subset.label(
            subset.appended(remarks, -1, subset.appended(complaints, 0)), aspect, drawn.outcome
        )
        said = data.labels["label"].groupby(subset.reviews["unit"].to_numpy()[data.labels["review"]]).last()
        right = said.reindex(range(subset.units)) == np.where(drawn.treatment, "positive", "negative")
        yield _trial(subset.effect(data), drawn.truth, oracle(drawn).estimate, float(right.mean()))


def marked_placebos(subset: Subset, draws: int, random: np.random.Generator) -> Iterator[Trial]:
    """Existing sentences count as mentions, and the ratings are the real ones."""
    data = subset.label(subset.reviews["text"], _neutral(subset))
    for _ in range(draws):
        yield _trial(
            subset.effect(placebos.marked_sentences(data, subset.study.design, int(random.integers(2**30))))
        )


def appended_placebos(subset: Subset, draws: int, random: np.random.Generator) -> Iterator[Trial]:
    """A neutral sentence is added to random reviews, and the ratings are the real ones."""
    aspect = _neutral(subset)
    for _ in range(draws):
        chosen = random.random(len(subset.reviews)) < placebos.PLACEBO_SHARE * subset.units / len(
            subset.reviews
        )
        text = subset.reviews["text"] + np.where(chosen, f"\nThere is also the {aspect.keywords[0]}", "")
        yield _trial(subset.effect(subset.label(text, aspect)))


def _neutral(subset: Subset) -> Aspect:
    return Aspect(name="placebo", contrast="mention", keywords=(subset.subject,))


def _trial(
    effect: Effect, truth: float = 0.0, best: float | None = None, labelled: float | None = None
) -> Trial:
    return Trial(truth, effect.estimate, effect.ci_low, effect.ci_high, effect.naive, best, labelled)
