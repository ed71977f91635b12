"""Stage: what has changed enough to tell someone. Each night under the same settings leaves a record."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from causal_tasks.effects.estimators import Predictions
from causal_tasks.effects.shift import Shift, find_shift
from causal_tasks.errors import Damaged, NotEstimable
from causal_tasks.home.reports import analysis_of
from causal_tasks.results.effect import Effect
from causal_tasks.stages.cohort import require_cohort
from causal_tasks.stages.job import Job, Request
from causal_tasks.stages.split import load_split_reviews
from causal_tasks.stages.train import PREDICTIONS
from causal_tasks.stages.watch import watched
from causal_tasks.store import document

# A verdict on the edge of a threshold would be announced each time that it crossed. So one that was already
# seen in the last QUIET_NIGHTS is announced again only when it has held for STEADY_NIGHTS.
QUIET_NIGHTS = 30
STEADY_NIGHTS = 7
# How many nights back the recent window may begin.
REACHES = (1, 2, 4, 8, 16, 32, 64, 128, 256)


@dataclass(frozen=True)
class Alert:
    kind: str
    aspect: str
    message: str


def run(job: Job, request: Request) -> dict[str, Any]:
    return {"alerts": [asdict(alert) for alert in alerts(job)]}


def alerts(job: Job) -> list[Alert]:
    """The same every time for one snapshot. The first night of any settings has nothing to compare with."""
    folder = f"{job.paths.alerts}/{job.line}"
    key = f"{folder}/{job.snapshot.id}.json"
    try:
        record = job.store.read_json(key)
    except (Damaged, FileNotFoundError) as error:
        earlier = [each for each in job.store.keys(folder) if each < key]
        content = document(_tonight(job, job.store.read_json(earlier[-1]) if earlier else {}))
        (job.store.write if isinstance(error, Damaged) else job.store.create)(key, content)
        record = job.store.read_json(key)
    return [Alert(**alert) for alert in record["alerts"]]


def is_news(level: str, announced: str, earlier: list[str]) -> bool:
    """Whether tonight's verdict should replace the one that was last announced."""
    steady = earlier[1 - STEADY_NIGHTS :] == [level] * (STEADY_NIGHTS - 1)
    return level != announced and (steady or level not in earlier[-QUIET_NIGHTS:])


def _tonight(job: Job, last: dict[str, Any]) -> dict[str, Any]:
    """`ends` are each night's latest review date, and `starts` where an aspect's last alert left off."""
    effects, dates = analysis_of(job.artifact("report")).effects, load_split_reviews(job)["date"]
    ends, starts, verdicts = last.get("ends", []), dict(last.get("starts", {})), {}
    end = [dates.max().isoformat()] if dates.count() else []
    cuts = sorted({np.datetime64(ends[-min(reach, len(ends))]) for reach in REACHES if ends})
    found, announced = [], {}
    for effect in effects:
        name, level = effect.aspect, effect.verdict.level if effect.verdict else "not estimable"
        seen = last.get("verdicts", {}).get(name, [])
        verdicts[name] = [*seen, level][-QUIET_NIGHTS:]
        announced[name] = last.get("announced", {}).get(name, seen[-1] if seen else level)
        if is_news(level, announced[name], seen):
            detail = effect.verdict.sentence if effect.verdict else f"That is because {effect.reason}"
            message = f"{name}: the verdict went from {announced[name]} to {level}. {detail}"
            found.append(Alert("verdict", name, message))
            announced[name] = level
        if (
            end
            and cuts
            and (shift := _shift(job, effect, dates.to_numpy(), cuts, starts.get(name), len(effects)))
        ):
            starts[name] = end[0]
            message = (
                f"{name}: its effect on a reviewer's rating was {shift.before:+.2f} stars up to "
                f"{shift.cut.astype('datetime64[D]')}, and has been {shift.after:+.2f} since."
            )
            found.append(Alert("effect", name, message))
    record = {"ends": (ends + end)[-REACHES[-1] :], "starts": starts, "verdicts": verdicts}
    return record | {"announced": announced, "alerts": [asdict(alert) for alert in found]}


def _shift(
    job: Job, effect: Effect, dates: np.ndarray, cuts: list[np.datetime64], start: str | None, aspects: int
) -> Shift | None:
    if effect.status != "ok":
        return None
    own = watched(job)
    try:
        units = require_cohort(own, effect.aspect).table("units.parquet", ["unit"])["unit"]
    except NotEstimable:
        return None
    fit = Predictions.of(own.artifact("train", effect.aspect).table(PREDICTIONS))
    return find_shift(fit, dates[units], cuts, np.datetime64(start) if start else None, aspects)
