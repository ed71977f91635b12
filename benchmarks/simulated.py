"""Bias and coverage of the whole flow, from raw text, over many simulated sets of school reviews."""

import argparse

import pandas as pd

from causal_tasks.runners.local import open_job
from causal_tasks.simulate.schools import simulate_schools
from causal_tasks.stages.estimate import headline
from causal_tasks.store import open_store
from causal_tasks.study import build_study


def main() -> None:
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("--home", default=".whystars")
    arguments.add_argument("--design", choices=["entity", "review"], default="entity")
    arguments.add_argument("--schools", type=int, default=1_500)
    arguments.add_argument("--draws", type=int, default=10)
    given = arguments.parse_args()
    study = build_study({"name": "simulated", "aspects": "schools", "design": given.design})
    rows = []
    for seed in range(1, given.draws + 1):
        simulation = simulate_schools(given.schools, seed=seed, level=given.design)
        job = open_job(study, open_store(given.home), simulation.reviews)
        rows += [headline(job, name).to_dict() | {"truth": truth} for name, truth in simulation.truth.items()]
    table = pd.DataFrame(rows)
    table = table.assign(
        naive_bias=table["naive"] - table["truth"],
        bias=table["estimate"] - table["truth"],
        covers=table["truth"].between(table["ci_low"], table["ci_high"]),
    )
    print(table.groupby("aspect")[["truth", "naive_bias", "bias", "std_error", "covers"]].mean().round(3))
    print(f"{table['covers'].sum()} of {len(table)} intervals hold the truth")


if __name__ == "__main__":
    main()
