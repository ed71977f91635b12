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

# A verdict on the edge of a threshold would otherwise be announced each time it crossed.
QUIET_NIGHTS = 30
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
        told = job.store.read_json(key)
    except (Damaged, FileNotFoundError) as error:
        earlier = [each for each in job.store.keys(folder) if each < key]
        content = document(_tonight(job, job.store.read_json(earlier[-1]) if earlier else {}))
        (job.store.write if isinstance(error, Damaged) else job.store.create)(key, content)
        told = job.store.read_json(key)
    return [Alert(**alert) for alert in told["alerts"]]


def _tonight(job: Job, last: dict[str, Any]) -> dict[str, Any]:
    """`ends` are each night's latest review date, and `starts` where an aspect's last alert left off."""
    effects, dates = analysis_of(job.artifact("report")).effects, load_split_reviews(job)["date"]
    ends, starts, verdicts = last.get("ends", []), dict(last.get("starts", {})), {}
    end = [dates.max().isoformat()] if dates.count() else []
    cuts = sorted({np.datetime64(ends[-min(reach, len(ends))]) for reach in REACHES if ends})
    found = []
    for effect in effects:
        name, level = effect.aspect, effect.verdict.level if effect.verdict else "not estimable"
        seen = last.get("verdicts", {}).get(name, [])
        verdicts[name] = [*seen, level][-QUIET_NIGHTS:]
        if seen and level not in seen:
            detail = effect.verdict.sentence if effect.verdict else f"That is because {effect.reason}"
            found.append(
                Alert("verdict", name, f"{name}: the verdict went from {seen[-1]} to {level}. {detail}")
            )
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
    alerts = [asdict(alert) for alert in found]
    return {"alerts": alerts, "ends": (ends + end)[-REACHES[-1] :], "starts": starts, "verdicts": verdicts}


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
