"""One effect from a user's own table. Only what pretrained models say of its text is stored."""

from dataclasses import replace

import pandas as pd
from pydantic import TypeAdapter

from causal_tasks.checks.verdict import with_verdicts
from causal_tasks.cohorts.cohort import Cohort
from causal_tasks.cohorts.from_table import Roles, draft_from_table
from causal_tasks.fitting.cohorts import effect_of
from causal_tasks.ingest.names import find_column
from causal_tasks.labels.pretrained import read_texts
from causal_tasks.models.fit import Fit
from causal_tasks.report.privacy import with_names_masked, without_quotes
from causal_tasks.results.effect import Effect
from causal_tasks.stages.forest import heterogeneity_of
from causal_tasks.stages.opinions import opinions_of, with_opinions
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
    tone, vectors = read_texts(store, study, corpus.texts)

    def further(effect: Effect, cohort: Cohort, fitted: Fit) -> Effect:
        effect = replace(effect, heterogeneity=heterogeneity_of(study, cohort, fitted.predictions))
        return with_opinions(effect, opinions_of(cohort, fitted.predictions, study, corpus.texts, tone))

    found = effect_of(draft.blank(roles.treatment), draft, study, corpus.texts, tone, vectors, further)
    names = Names.of(corpus.texts["text"], draft.units["entity"].dropna().unique(), study.languages)
    shown = with_names_masked(with_verdicts([found])[0].to_dict(), names.mask)
    return TypeAdapter(Effect).validate_python(shown if study.quotes else without_quotes(shown))
