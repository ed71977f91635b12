"""Effects on CEBaB's restaurant reviews, against the truth from reviews that people rewrote."""

import pandas as pd

from benchmarks.common import parser, read
from causal_tasks.runners.local import open_job
from causal_tasks.stages.estimate import headline
from causal_tasks.store import open_store
from causal_tasks.study import build_study

LABELLED = ("food", "service", "ambiance", "noise")


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--seeds", type=int, default=3)
    given = arguments.parse_args()
    reviews, rewritten = read(given.data, "restaurants"), read(given.data, "restaurants_truth")
    truth = (
        (rewritten["rating_if_positive"] - rewritten["rating_if_negative"])
        .groupby(rewritten["aspect"])
        .mean()
    )
    ways = {"raw text": "restaurants", "given labels": [{"name": name, "column": name} for name in LABELLED]}
    rows = []
    for way, aspects in ways.items():
        for seed in range(given.seeds):
            study = build_study({"name": way.replace(" ", "-"), "aspects": aspects, "seed": seed})
            job = open_job(study, open_store(given.home), reviews)
            effects = {name: headline(job, name) for name in truth.index}
            for field in ("estimate", "naive"):
                found = pd.Series({name: getattr(effect, field) for name, effect in effects.items()})
                rows.append(
                    {
                        "from": way,
                        "figure": field,
                        "seed": seed,
                        **found,
                        "error": (found - truth).abs().mean(),
                    }
                )
    table = pd.DataFrame(rows)
    print(f"truth: {truth.round(2).to_dict()}")
    print(table[(table["figure"] == "estimate") | (table["seed"] == 0)].round(3).to_string(index=False))


if __name__ == "__main__":
    main()
