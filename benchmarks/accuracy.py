"""The paper's benchmark on `professors`, beside an oracle and the peers on the same draws.

Each draw is appended to a JSON Lines file, so that a run can be resumed, or shared between processes with
--part. The summary is of the whole file.
"""

import json
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass
from functools import cache, partial
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from benchmarks import peers
from benchmarks.common import parser, read, timed
from causal_tasks.audit.documents import Documents, oracle
from causal_tasks.effects.estimators import Predictions, aipw, naive
from causal_tasks.fitting.cohorts import fit_study
from causal_tasks.models.data import Sample
from causal_tasks.results.effect import Estimate
from causal_tasks.simulate import planted
from causal_tasks.store import open_store
from causal_tasks.study import Study

REVIEWS_PER_ENTITY = 10
U1 = (0.3, 0.4, 0.5)
DEFAULTS = Study(name="benchmark")


@dataclass(frozen=True)
class Case:
    """`confounder` is templates, paraphrases or ratings. Peers join the first `peer_draws` draws."""

    name: str
    p: float
    draws: int
    peer_draws: int
    units: int = 5_000
    confounder: str = "templates"
    null: bool = False


CASES = (
    Case("p = 0.9", 0.9, 200, 4),
    *(Case(f"p = {p}", p, 12, 2) for p in (0.5, 0.6, 0.7, 0.8)),
    Case("zero effect", 0.9, 100, 0, null=True),
    Case("paraphrased", 0.9, 21, 2, confounder="paraphrases"),
    Case("1,000 units", 0.9, 45, 6, units=1_000),
    Case("real ratings", 0.9, 6, 6, confounder="ratings"),
)


def teachers(folder: Path) -> pd.DataFrame:
    """For each teacher with five reviews, the text of up to ten, about 450 tokens, and their mean rating."""
    reviews = read(folder, "professors")
    reviews = reviews[reviews.groupby("entity")["text"].transform("size") >= 5]
    reviews["text"] = reviews["text"].str.replace(r"\s+", " ", regex=True)
    by_teacher = reviews.groupby("entity").head(REVIEWS_PER_ENTITY).groupby("entity")
    return by_teacher.agg(text=("text", "\n".join), rating=("rating", "mean"))


def drawn_sample(
    case: Case, number: int, seed: int, ground: Documents, ratings: np.ndarray
) -> tuple[planted.Draw, Sample]:
    random = np.random.default_rng([seed, CASES.index(case), number])
    chosen = random.choice(ground.documents, case.units, replace=False)
    real = case.confounder == "ratings"
    hidden = ratings[chosen] < np.median(ratings[chosen]) if real else None
    drawn = planted.draw(case.units, case.p, U1[number % 3], random, null=case.null, hidden=hidden)
    return drawn, ground.sample(drawn, chosen, random, plant=not real)


def methods(drawn: planted.Draw, sample: Sample, with_peers: bool) -> Iterator[dict[str, Any]]:
    fitted, seconds = timed(partial(fit_study, DEFAULTS, sample))
    fit = Predictions.of(fitted.predictions)
    accuracy = float(np.mean((fit.unbounded > 0.5) == fit.treatment))
    yield {"method": "whystars", **asdict(aipw(fit)), "accuracy": accuracy, "seconds": seconds}
    yield {"method": "oracle", **asdict(oracle(drawn))}
    yield {"method": "naive", **asdict(naive(fit))}
    if with_peers:
        assert sample.bags is not None
        texts = sample.bags.texts.iloc[sample.bags.rows].to_numpy()
        table = sample.units.assign(
            text=[". ".join(own) for own in np.split(texts, sample.bags.offsets[1:-1])]
        )
        others: dict[str, Callable[[], Estimate]] = {
            "causalnlp": partial(peers.causalnlp, table),
            "DoubleML, TF-IDF": partial(peers.doubleml_tfidf, table),
            "DoubleML, embeddings": partial(peers.doubleml_embeddings, table, sample.bags.mean_vectors),
        }
        for name, method in others.items():
            found, seconds = timed(method)
            yield {"method": name, **asdict(found), "seconds": seconds}


def summary(results: pd.DataFrame) -> pd.DataFrame:
    """With a zero effect the error is in the outcome's units, and otherwise a share of the truth."""
    truth = results["truth"]
    results = results.assign(
        bias=results["estimate"] - truth,
        error=(results["estimate"] - truth).abs() / truth.abs().replace(0, 1),
        covers=((results["ci_low"] <= truth) & (truth <= results["ci_high"])).where(
            results["ci_low"].notna()
        ),
    )
    for name in ("oracle", "whystars"):
        own = results[results["method"] == name].set_index(["case", "draw"])["error"]
        results = results.join(own.rename(f"{name} there"), on=["case", "draw"])
    groups = results.groupby(["case", "method"])
    columns = ["error", "oracle there", "whystars there", "bias", "covers", "accuracy", "seconds"]
    return groups.size().to_frame("draws").join(groups[columns].mean().astype(float))


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--results", type=Path, default=Path("accuracy.jsonl"))
    arguments.add_argument("--part", type=int, nargs=2, default=(0, 1), metavar=("K", "OF"))
    arguments.add_argument("--seed", type=int, default=0)
    arguments.add_argument("--cases", nargs="*", default=[case.name for case in CASES])
    given = arguments.parse_args()
    given.results.touch()
    done = {(row["case"], row["draw"]) for row in map(json.loads, given.results.read_text().splitlines())}
    table = teachers(given.data)

    @cache
    def ground(paraphrased: bool) -> Documents:
        complaints = planted.PARAPHRASES if paraphrased else planted.COMPLAINTS
        return Documents.of(table["text"].tolist(), complaints, DEFAULTS, open_store(given.home))

    # In rounds, so that a run cut short has some of every case.
    todo = [(case, number) for number, case in product(range(200), CASES) if number < case.draws]
    for case, number in todo[given.part[0] :: given.part[1]]:
        if case.name in given.cases and (case.name, number) not in done:
            own = ground(case.confounder == "paraphrases")
            drawn, sample = drawn_sample(case, number, given.seed, own, table["rating"].to_numpy())
            known = {"case": case.name, "draw": number, "truth": drawn.truth}
            rows = [
                json.dumps(known | row) + "\n" for row in methods(drawn, sample, number < case.peer_draws)
            ]
            with given.results.open("a") as file:
                file.write("".join(rows))
    print(summary(pd.read_json(given.results, lines=True)).round(3).to_string())


if __name__ == "__main__":
    main()
