"""One effect from a user's own table. Only what pretrained models say of its text is stored."""

from dataclasses import replace

import numpy as np
import pandas as pd

from causal_tasks.cohorts.cohort import Cohort, finish
from causal_tasks.cohorts.evidence import sample_of
from causal_tasks.cohorts.from_table import Roles, draft_from_table
from causal_tasks.effects.results import Effect
from causal_tasks.effects.summary import summarise
from causal_tasks.errors import NotEstimable
from causal_tasks.models.data import Sample
from causal_tasks.models.fit import fit
from causal_tasks.stages.cache import Cache
from causal_tasks.stages.pretrained import encode_texts, tone_of
from causal_tasks.store import Store
from causal_tasks.study import Study


def table_effect(frame: pd.DataFrame, roles: Roles, study: Study, store: Store) -> Effect:
    draft, corpus = draft_from_table(frame, roles)
    treated = int(draft.units["treatment"].sum())
    effect = Effect(
        roles.treatment,
        "not_estimable",
        n_treated=treated,
        n_control=len(draft.units) - treated,
        cohort=draft.steps,
    )
    try:
        cohort = finish(draft, study.seed)
        fitted = fit(table_sample(cohort, corpus.texts, study, store), study.model, study.alpha, study.seed)
        effect = summarise(replace(effect, notes=cohort.notes), fitted.predictions, cohort.segments)
    except NotEstimable as reason:
        return replace(effect, reason=str(reason))
    diagnostics = {**effect.diagnostics, "temperature": fitted.temperature}
    return replace(effect, diagnostics=diagnostics, training=fitted.curves)


def table_sample(cohort: Cohort, texts: pd.DataFrame, study: Study, store: Store) -> Sample:
    if texts.empty:
        return Sample(cohort.units, cohort.covariates)
    read = vectors = None
    if study.needs_vectors:
        read = Cache(store, encode_texts(store, study.encoder, texts).space).read
        vectors = read(texts["key"].to_numpy())
    tone = tone_of(store, study.sentiment_model, texts, vectors, wanted=np.zeros(len(texts), dtype=bool))
    del vectors
    return sample_of(cohort, texts, tone, read if study.model != "words" else None)
