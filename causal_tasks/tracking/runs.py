"""A result as a run, with a child for each aspect. Children share plain names, so MLflow lines them up."""

from __future__ import annotations

import json
import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from causal_tasks.report.exports import FIGURES, FORMAT_VERSION
from causal_tasks.results.analysis import Analysis
from causal_tasks.results.effect import Effect
from causal_tasks.tracking import names
from causal_tasks.tracking.client import connected, experiment_for
from causal_tasks.tracking.models import Candidate, Champion, Decision, contest, register
from causal_tasks.tracking.names import as_text, digest, safe_name

if TYPE_CHECKING:
    from mlflow import MlflowClient
    from mlflow.entities import Run

SEVERITIES = ("pass", "warn", "fail")
HEADLINE = ("estimate", "ci_low", "ci_high", "stars_at_stake")

# A metric's name, value and step.
MetricPoint = tuple[str, float | None, int]


@dataclass(frozen=True)
class DataSet:
    """Where a snapshot's reviews are, and their digest. No review goes to MLflow."""

    url: str
    digest: str


def log_analysis(
    analysis: Analysis,
    files: dict[str, Path],
    folder: Path,
    *,
    trial: bool = False,
    data: DataSet | None = None,
    model_of: Callable[[str], Candidate | None] = lambda aspect: None,
    decide: Callable[[Effect, Champion | None], Decision] | None = None,
) -> str:
    """Log whatever MLflow lacks of the analysis, and return its run's id.

    `files` maps artifact names to local files, and `model_of` gives an aspect's model. Without `decide`, no
    champion moves. Runs go to MLFLOW_TRACKING_URI if that is set, else to SQLite in `folder`.
    """
    folder = folder.absolute()
    with connected(folder, "log the run to") as client:
        log = _Log(client, experiment_for(client, analysis.study, folder), analysis, trial, data)
        parent = log.parent()
        children = [(effect, log.child(parent, effect)) for effect in analysis.effects]
        # A run is marked FINISHED last, so that status means that nothing is missing from it.
        for effect, child in children:
            if child.info.status != "FINISHED":
                log.fill_child(child, effect, model_of(effect.aspect))
                client.set_terminated(child.info.run_id)
            if decide:
                contest(client, child.info.run_id, partial(decide, effect))
        if parent.info.status != "FINISHED":
            log.fill_parent(parent, files)
            client.set_terminated(parent.info.run_id)
    return str(parent.info.run_id)


@dataclass(frozen=True)
class _Log:
    client: MlflowClient
    experiment: str
    analysis: Analysis
    trial: bool
    data: DataSet | None

    def parent(self) -> Run:
        analysis = self.analysis
        name = f"{analysis.snapshot} {analysis.design} {analysis.model}"
        tags = {names.NOTE_TAG: analysis.question}
        return self._run(f"{analysis.snapshot}\n{analysis.key}", name, tags)

    def child(self, parent: Run, effect: Effect) -> Run:
        tags = {
            names.PARENT_TAG: parent.info.run_id,
            names.ASPECT_TAG: effect.aspect,
            "whystars.verdict": effect.verdict.level if effect.verdict else effect.status,
            names.NOTE_TAG: effect.verdict.sentence if effect.verdict else effect.reason or "",
        }
        name = f"{effect.aspect} {self.analysis.model} {self.analysis.snapshot}"
        return self._run(f"{parent.info.run_id}\n{effect.aspect}", name, tags)

    def _run(self, identity: str, name: str, tags: dict[str, str]) -> Run:
        """The run with this identity, made if there is none. A real publish clears its trial tag."""
        query = f"tags.`{names.RUN_TAG}` = '{digest(identity)}'"
        for run in self.client.search_runs([self.experiment], query, max_results=1):
            if not self.trial and run.data.tags.get(names.TRIAL_TAG) != "false":
                self.client.set_tag(run.info.run_id, names.TRIAL_TAG, "false")
            return run
        shared = {
            names.RUN_TAG: digest(identity),
            names.SNAPSHOT_TAG: self.analysis.snapshot,
            names.REPORT_TAG: self.analysis.report or "",
            names.TRIAL_TAG: as_text(self.trial),
            "whystars.model": self.analysis.model,
            "whystars.key": self.analysis.key,
            "whystars.version": self.analysis.version,
        }
        return self.client.create_run(self.experiment, tags=shared | tags, run_name=name)

    def fill_parent(self, run: Run, files: dict[str, Path]) -> None:
        points: list[MetricPoint] = [
            (f"reviews_{name}", count, 0) for name, count in self.analysis.reviews.items()
        ]
        for effect in self.analysis.effects:
            points += [(f"{safe_name(effect.aspect)}/{name}", getattr(effect, name), 0) for name in HEADLINE]
        for each in self.analysis.topics.proposals if self.analysis.topics else ():
            points.append((f"{names.PROPOSALS}{safe_name(each.name)}/coverage", each.coverage, 0))
        for story in self.analysis.narratives.stories if self.analysis.narratives else ():
            points.append((f"{names.NARRATIVES}{safe_name(story.sentence)}/reviews", story.reviews, 0))
        self._record(run, self.analysis.settings, points)
        with tempfile.TemporaryDirectory() as scratch:
            for name, path in files.items():
                shutil.copyfile(path, Path(scratch, name))
            self.client.log_artifacts(run.info.run_id, scratch)

    def fill_child(self, run: Run, effect: Effect, model: Candidate | None) -> None:
        analysis, settings = self.analysis, dict(self.analysis.settings)
        own = {each["name"]: each for each in settings.pop("aspects", [])}.get(effect.aspect, {})
        settings |= {"aspect": effect.aspect} | {name: value for name, value in own.items() if name != "name"}
        self._record(run, settings, [*_points(effect), ("model_rmse", model.rmse if model else None, 0)])
        text = json.dumps({"format": FORMAT_VERSION, **effect.to_dict()}, indent=1)
        self.client.log_text(run.info.run_id, text, "effect.json")
        if model:
            register(
                self.client, run, names.model_name(analysis.study, analysis.design, effect.aspect), model
            )

    def _record(self, run: Run, settings: Mapping[str, Any], points: Iterable[MetricPoint]) -> None:
        from mlflow.entities import Dataset, DatasetInput, InputTag, Metric, Param

        analysis = self.analysis
        given = {
            **settings,
            "snapshot": analysis.snapshot,
            "design": analysis.design,
            "model": analysis.model,
        }
        params = [Param(name, as_text(value)) for name, value in _flat(given) if name not in run.data.params]
        # MLflow ignores a point that it already has, if the time is the same too.
        start = run.info.start_time
        metrics = [Metric(name, value, start, step) for name, value, step in points if value is not None]
        self.client.log_batch(run.info.run_id, metrics=metrics, params=params, synchronous=True)
        if self.data:
            data = Dataset(
                f"{analysis.study} {analysis.snapshot}",
                self.data.digest[: names.DIGEST_LENGTH],
                "s3" if self.data.url.startswith("s3:") else "local",
                json.dumps({"uri": self.data.url}),
                profile=json.dumps({"num_rows": analysis.reviews.get("total"), **analysis.reviews}),
            )
            context = [InputTag("mlflow.data.context", "training")]
            self.client.log_inputs(run.info.run_id, [DatasetInput(data, context)])


def _flat(settings: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in settings.items():
        yield from _flat(value, f"{prefix}{name}.") if isinstance(value, dict) else [(prefix + name, value)]


def _points(effect: Effect) -> Iterator[MetricPoint]:
    figures = {name: getattr(effect, name) for name in FIGURES}
    figures |= {safe_name(name): value for name, value in effect.diagnostics.items()}
    figures["estimable"] = float(effect.status == "ok")
    figures["robustness_value"] = effect.sensitivity.robustness_value if effect.sensitivity else None
    figures["checks_failed"] = sum(check.status == "fail" for check in effect.checks)
    figures |= {f"checks/{safe_name(each.name)}": SEVERITIES.index(each.status) for each in effect.checks}
    for name, found in effect.estimators.items():
        figures |= {f"estimators/{safe_name(name)}/{part}": value for part, value in asdict(found).items()}
    for name, opinion in effect.opinions.items():
        figures |= {f"opinions/{name}/{part}": value for part, value in opinion.figures().items()}
    figures |= effect.heterogeneity.metrics() if effect.heterogeneity else {}
    yield from ((name, value, 0) for name, value in figures.items())
    for name, calibration in effect.calibration.items():
        yield f"calibration/{name}", calibration.expected_error, 0
        for each in calibration.curve:
            yield f"calibration_curve/{name}", each.observed, round(100 * each.predicted)
    for name, curve in effect.training.items():
        yield from ((f"training/{safe_name(name)}", value, epoch) for epoch, value in enumerate(curve))
