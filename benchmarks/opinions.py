"""Second opinions on pension savings, on planted confounding, and on simulated schools."""

from collections import Counter
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from benchmarks.common import parser, read, timed
from causal_tasks import estimate_effect
from causal_tasks.checks.evidence import Evidence
from causal_tasks.checks.opinions import agreement
from causal_tasks.results.effect import Effect, SecondOpinions
from causal_tasks.results.stages import Training
from causal_tasks.runners.local import open_job
from causal_tasks.simulate.schools import simulate_schools
from causal_tasks.stages.estimate import headline, load_fit
from causal_tasks.store import open_store
from causal_tasks.study import build_study

TRUTH = 0.5
SUBJECTS = [
    "soup bread salad pasta cheese sauce dessert coffee",
    "pillow sheet mattress blanket towel shower curtain lamp",
    "train ticket platform carriage luggage station timetable seat",
    "lecture exam essay library campus tutor seminar thesis",
]


def with_instrument(seed: int, units: int = 2_000) -> pd.DataFrame:
    """`instrument` moves only the treatment, `confounder` moves both, and the rest move nothing."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.normal(size=(units, 6)), columns=["confounder", "instrument", *"abcd"])
    treated = frame["confounder"] + frame["instrument"] > rng.logistic(size=units)
    return frame.assign(t=treated * 1, y=TRUTH * treated + frame["confounder"] + rng.normal(size=units))


def with_topical_bias(seed: int, units: int = 2_000) -> pd.DataFrame:
    """A text's subject moves both the treatment and the outcome. A third of its words stray from it."""
    rng = np.random.default_rng(seed)
    words = np.array([each.split() for each in SUBJECTS])
    subject = rng.integers(4, size=units)
    source = np.where(rng.random((units, 12)) < 1 / 3, rng.integers(4, size=(units, 12)), subject[:, None])
    treated = rng.random(units) < 0.2 + 0.2 * subject
    texts = [" ".join(row) + "." for row in words[source, rng.integers(8, size=source.shape)]]
    outcome = TRUTH * treated + 0.7 * subject + rng.normal(0, 0.5, units)
    return pd.DataFrame({"text": texts, "t": treated * 1, "y": outcome})


def show(effect: Effect) -> None:
    print(f"{effect.aspect}: naive {effect.naive:.2f}, AIPW {effect.estimate:.2f} ({effect.std_error:.2f})")
    for name, each in effect.opinions.items():
        if not each.reason:
            print(f"  {name} {each.estimate:.2f} ({each.std_error:.2f}), headline fit {each.headline:.2f}")


def pension(frame: pd.DataFrame, home: str) -> None:
    covariates = list(frame.columns.drop(["e401", "net_tfa"]))
    show(estimate_effect(frame, "e401", "net_tfa", covariates=covariates, model="words", home=home))


def planted(draws: int, home: str) -> None:
    rows = []
    for seed in range(draws):
        frame = with_instrument(seed)
        lassos = estimate_effect(
            frame, "t", "y", covariates=list(frame)[:-2], model="words", home=home
        ).opinions
        effect = estimate_effect(with_topical_bias(seed), "t", "y", text="text", model="words", home=home)
        matching = effect.opinions["text_matching"]
        assert matching.estimate is not None
        assert effect.naive is not None
        row = {"share of bias removed": 1 - abs(matching.estimate - TRUTH) / abs(effect.naive - TRUTH)}
        for name, each in (lassos | {"text_matching": matching}).items():
            assert each.ci_low is not None
            assert each.ci_high is not None
            row[f"{name} covers"] = each.ci_low <= TRUTH <= each.ci_high
            if each.selected:
                row[f"{name} keeps the instrument"] = "instrument" in each.selected
        rows.append(row)
    print(pd.DataFrame(rows).astype(float).agg(["mean", "min"]).T.round(2))


def schools(draws: int, home: str) -> None:
    study = build_study({"name": "opinions", "aspects": "schools", "model": "words"})
    statuses: Counter[str] = Counter()
    for seed in range(draws):
        simulation = simulate_schools(600, seed=seed, level="review")
        job = open_job(study, open_store(home), simulation.reviews)
        for aspect, truth in simulation.truth.items():
            if (effect := headline(job, aspect)).status == "ok":
                found, seconds = timed(partial(job.artifact, "opinions", aspect))
                show(effect := replace(effect, opinions=found.result(SecondOpinions).opinions))
                (check,) = agreement(Evidence(effect, load_fit(job, aspect), pd.DataFrame(), Training()))
                statuses[check.status] += 1
                print(f"  truth {truth:.2f}, {check.status}, {seconds:.1f} s")
    print(dict(statuses))


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("part", choices=["pension", "planted", "schools"])
    arguments.add_argument("--draws", type=int, default=10)
    given = arguments.parse_args()
    if given.part == "pension":
        pension(read(given.data, "pension"), given.home)
    else:
        {"planted": planted, "schools": schools}[given.part](given.draws, given.home)


if __name__ == "__main__":
    main()
