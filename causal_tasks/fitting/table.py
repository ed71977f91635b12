"""One effect from a user's own table. Only what pretrained models say of its text is stored."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cache

import pandas as pd

from causal_tasks.checks.evidence import Evidence
from causal_tasks.checks.verdict import with_verdicts
from causal_tasks.cohorts.cohort import finish
from causal_tasks.cohorts.from_table import Roles, draft_from_table
from causal_tasks.effects.estimators import Predictions
from causal_tasks.effects.summary import assembled, figures_of
from causal_tasks.errors import NotEstimable
from causal_tasks.fitting.cohorts import Texts, fit_cohort
from causal_tasks.fitting.further import opinions_of, variation_of
from causal_tasks.ingest.names import find_column
from causal_tasks.labels.pretrained import read_texts
from causal_tasks.report.privacy import as_shown
from causal_tasks.results.effect import Effect
from causal_tasks.store import Store
from causal_tasks.study import Study
from causal_tasks.text.contacts import mask_contacts
from causal_tasks.text.names import Names


def table_effect(frame: pd.DataFrame, roles: Roles, study: Study, store: Store) -> Effect:
    if roles.text:
        frame = frame.copy(deep=False)
        column = find_column(frame, roles.text)
        frame[column] = mask_contacts(frame[column])
    draft, corpus = draft_from_table(frame, roles)
    texts = Texts(corpus.texts, *read_texts(store, study, corpus.texts))
    cohort = cache(lambda: finish(draft, study.seed))
    fitted = cache(lambda: fit_cohort(study, cohort(), texts))
    headline = cache(lambda: Predictions.of(fitted().predictions, study.headline))
    counts = draft.counts(roles.treatment)
    with suppress(NotEstimable):
        counts = replace(counts, notes=cohort().notes)

    def parts() -> Iterator[object]:
        yield figures_of(counts, fitted().predictions, cohort().segments, fitted().training, study.headline)
        yield variation_of(study, cohort(), headline())
        yield opinions_of(study, cohort(), headline(), texts)

    def evidence(effect: Effect) -> Evidence:
        return Evidence(effect, headline(), fitted().traits, fitted().training)

    (found,) = with_verdicts([assembled(counts, parts)], evidence)
    names = Names.of(corpus.texts["text"], draft.units["entity"].dropna().unique(), study.languages)
    return as_shown(found, names.mask, study.quotes)
