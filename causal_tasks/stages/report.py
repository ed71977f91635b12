"""Stage: put each aspect's effect together, check it, and write the report and its exports."""

from dataclasses import replace
from functools import partial
from typing import Any

import pandas as pd
from pydantic import TypeAdapter

from causal_tasks.bundle import VERSION
from causal_tasks.checks.evidence import Evidence
from causal_tasks.checks.verdict import with_verdicts
from causal_tasks.cohorts.designs import DESIGNS
from causal_tasks.cohorts.protocol import in_window
from causal_tasks.effects.summary import assembled, ranked
from causal_tasks.heterogeneity.entities import by_entity, entity_stakes, leading
from causal_tasks.home import history
from causal_tasks.home.artifacts import Kind, Output
from causal_tasks.home.manifests import with_last_read
from causal_tasks.home.reports import FILES, analysis_of
from causal_tasks.labels.sentiment import LEXICON
from causal_tasks.narrate.maps import map_of
from causal_tasks.narrate.story import narrate
from causal_tasks.report.exports import effects_csv, effects_json, table_csv
from causal_tasks.report.page import render_page
from causal_tasks.report.privacy import as_shown
from causal_tasks.results.analysis import Analysis
from causal_tasks.results.audit import Audit
from causal_tasks.results.discovery import Discovery
from causal_tasks.results.effect import Counts, Effect, Figures, Refits, SecondOpinions, Variation, Wording
from causal_tasks.results.stages import Training
from causal_tasks.results.trend import MapInWords
from causal_tasks.snapshots.account import account_of
from causal_tasks.stages.cohort import study_for
from causal_tasks.stages.estimate import load_fit
from causal_tasks.stages.job import Job, Request
from causal_tasks.stages.split import clauses, load_split_reviews, names_of
from causal_tasks.stages.train import TRAITS

_OUTDATED = (
    "The audit of {} was of another version of the estimator, so the verdicts leave its checks out. "
    "Run `whystars audit` again."
)


def inputs(job: Job) -> list[Any]:
    return [job.snapshot.id, job.settings, _earlier(job), latest_audit(job), _audited_code(job), VERSION]


def compute(job: Job) -> Output:
    study, found, audit = job.study, job.artifact("discovery").result(Discovery), latest_audit(job)
    current = audit if audit and audit.code == _audited_code(job) else None
    effects = with_verdicts(
        [_effect(job, aspect.name) for aspect in job.aspects], partial(_evidence, job), current
    )
    effects = [as_shown(effect, lambda text: names_of(job).mask(text), study.quotes) for effect in effects]
    stakes = _stakes_by_entity(job, effects)
    analysis = Analysis(
        study=study.name,
        snapshot=job.snapshot.id,
        key=job.key("report", job.inputs("report")),
        version=VERSION,
        design=study.design,
        model=study.model,
        question=DESIGNS[study.design].question,
        effects=ranked(effects),
        reviews=clauses(job).reviews,
        settings=job.settings,
        notes=_notes(job) + ([_OUTDATED.format(audit.date)] if audit and not current else []),
        unit="standard deviations" if study.standardise else "stars",
        date=job.snapshot.ingested_at.date().isoformat(),
        scale=job.snapshot.scale,
        trend=history.trend(job.store, study.name, _earlier(job), job.settings),
        topics=found.topics,
        narratives=found.narratives,
        entities=leading(stakes),
    )
    analysis = replace(analysis, narration=MapInWords(narrate(map_of(analysis)).paragraphs))
    texts = (render_page(analysis), effects_csv(analysis), effects_json(analysis), table_csv(stakes))
    return Output(analysis, {name: text.encode() for name, text in zip(FILES, texts, strict=True)})


def run(job: Job, request: Request) -> dict[str, Any]:
    return analysis_of(job.artifact("report")).to_dict()


def _effect(job: Job, aspect: str) -> Effect:
    def result(stage: str, kind: type[Kind]) -> Kind:
        return job.artifact(stage, aspect).result(kind)

    parts = {"estimate": Figures, "refit": Refits, "forest": Variation, "opinions": SecondOpinions}
    return assembled(
        result("cohort", Counts), lambda: map(result, parts, parts.values()), result("explain", Wording)
    )


def _evidence(job: Job, effect: Effect) -> Evidence:
    trained = job.artifact("train", effect.aspect)
    return Evidence(effect, load_fit(job, effect.aspect), trained.table(TRAITS), trained.result(Training))


def _stakes_by_entity(job: Job, effects: list[Effect]) -> pd.DataFrame:
    """A row for each entity and estimable aspect."""
    reviews, tables = load_split_reviews(job), []
    for effect in (each for each in effects if each.status == "ok"):
        counted = reviews["readable"] & in_window(reviews["date"], study_for(job, effect.aspect).window)
        counts = reviews["entity"][counted].value_counts().sort_index()
        entity = job.artifact("cohort", effect.aspect).table("units.parquet", ["entity"])["entity"]
        tables.append(
            entity_stakes(effect, load_fit(job, effect.aspect), entity, counts, job.study.design == "review")
        )
    return by_entity(tables)


def latest_audit(job: Job) -> Audit | None:
    """The last audit under the job's settings, unless there is none or it was of a later snapshot."""
    key = job.paths.audit(job.line)
    found = TypeAdapter(Audit).validate_python(job.store.read_json(key)) if job.store.exists(key) else None
    return found if found and found.snapshot <= job.snapshot.id else None


def _audited_code(job: Job) -> str:
    """An audit counts only while the code that it tested is unchanged."""
    return job.code("audit", "_audit").digest


def _earlier(job: Job) -> list[str]:
    """The trend's records are listed once, so that the report's key cannot change while it is written."""
    return job.once("earlier", lambda: history.earlier(job.store, job.study.name, job.line, job.snapshot.id))


def _notes(job: Job) -> list[str]:
    account = account_of(with_last_read(job.store, job.study, job.snapshot.id))
    notes = [crawl["sentence"] for crawl in account.crawls if not crawl["complete"]] + account.notes
    if pack := job.pack:
        notes.append(
            f"No aspects were given, so these are the '{pack}' pack, which covered the reviews best at this "
            "study's first run. Choose others with --aspects."
        )
    if job.study.sentiment_model == LEXICON and any(each.contrast == "polarity" for each in job.aspects):
        notes.append(
            "Praise and complaint were told apart by a word list, which needs no download but is wrong more "
            "often than the default model. Wrong labels shrink effects."
        )
    return notes
