"""Stage: gather every aspect's result into the report and its exports."""

from dataclasses import asdict, replace

from pydantic import TypeAdapter

from causal_tasks.bundle import VERSION
from causal_tasks.checks.verdict import with_verdicts
from causal_tasks.cohorts.designs import DESIGNS
from causal_tasks.effects.summary import ranked
from causal_tasks.heterogeneity.entities import leading
from causal_tasks.home import history
from causal_tasks.home.artifacts import Artifact, Output
from causal_tasks.home.manifests import with_last_read
from causal_tasks.labels.sentiment import LEXICON
from causal_tasks.narrate.maps import map_of
from causal_tasks.narrate.story import narrate
from causal_tasks.report.exports import effects_csv, effects_json, table_csv
from causal_tasks.report.page import render_page
from causal_tasks.results.analysis import Analysis
from causal_tasks.results.trend import Narration
from causal_tasks.runners.threads import estimate_all, explain_all
from causal_tasks.snapshots.account import account_of
from causal_tasks.stages.audited import latest_audit
from causal_tasks.stages.discovery import discover, discovery_of
from causal_tasks.stages.estimate import EFFECT
from causal_tasks.stages.forest import stakes_by_entity
from causal_tasks.stages.job import Job
from causal_tasks.stages.label import aspects_of, chosen_pack, settings_of
from causal_tasks.stages.split import split

FILES = ("report.html", "effects.csv", "effects.json", "entities.csv")


def report(job: Job) -> Artifact:
    """Its summary is the Analysis."""
    study = job.study
    parts = list(zip(estimate_all(job), explain_all(job), strict=True))
    settings, audit = settings_of(job), latest_audit(job)
    discovered, past = discover(job), history.earlier(job)
    inputs = [
        discovered.key,
        past,
        job.snapshot.id,
        settings,
        study.quotes,
        [part.key for pair in parts for part in pair],
        audit and asdict(audit),
    ]

    def compute() -> Output:
        effects = [EFFECT.validate_python(effect.summary | words.summary) for effect, words in parts]
        stakes = stakes_by_entity(job, effects)
        found = discovery_of(discovered)
        analysis = Analysis(
            study=study.name,
            snapshot=job.snapshot.id,
            key=job.key("report", inputs),
            version=VERSION,
            design=study.design,
            model=study.model,
            question=DESIGNS[study.design].question,
            effects=ranked(with_verdicts(effects, audit)),
            reviews=split(job).summary["reviews"],
            settings=settings,
            notes=_notes(job),
            unit="standard deviations" if study.standardise else "stars",
            date=job.snapshot.ingested_at.date().isoformat(),
            scale=job.snapshot.scale,
            trend=history.trend(job, past),
            topics=found.topics,
            narratives=found.narratives,
            entities=leading(stakes),
        )
        analysis = replace(analysis, narration=Narration(narrate(map_of(analysis)).paragraphs))
        texts = (render_page(analysis), effects_csv(analysis), effects_json(analysis), table_csv(stakes))
        return Output(
            analysis.to_dict(), {name: text.encode() for name, text in zip(FILES, texts, strict=True)}
        )

    return job.stored("report", inputs, compute)


def analysis_of(reported: Artifact) -> Analysis:
    return replace(TypeAdapter(Analysis).validate_python(reported.summary), report=reported.url(FILES[0]))


def _notes(job: Job) -> list[str]:
    account = account_of(with_last_read(job.store, job.study, job.snapshot.id))
    notes = [crawl["sentence"] for crawl in account.crawls if not crawl["complete"]] + account.notes
    if pack := chosen_pack(job):
        notes.append(
            f"No aspects were given, so these are the '{pack}' pack, which covered the reviews best at this "
            "study's first run. Choose others with --aspects."
        )
    if job.study.sentiment_model == LEXICON and any(each.contrast == "polarity" for each in aspects_of(job)):
        notes.append(
            "Praise and complaint were told apart by a word list, which needs no download but is wrong more "
            "often than the default model. Wrong labels shrink effects."
        )
    return notes
