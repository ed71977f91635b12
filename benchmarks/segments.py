"""Planted segment effects, and false claims of variation, on simulated tables with clusters."""

import argparse
import tempfile

import numpy as np
import pandas as pd
from scipy.special import expit

from causal_tasks import Effect, estimate_effect

PLANTED = {"east": 0.2, "north": 0.6, "south": 1.0}
CONSTANT = 0.6


def table(seed: int, units: int, planted: bool) -> pd.DataFrame:
    """Places of five units share a region, a level and a departure from the effect. Price confounds."""
    rng = np.random.default_rng(seed)
    place = np.arange(units) // 5
    region = pd.Series(rng.choice(list(PLANTED), units)[place])
    price, age = rng.normal(size=(2, units))
    level, departure = rng.normal(0, 0.3, (2, units))[:, place]
    treated = rng.random(units) < expit(0.7 * price + 0.5 * (region == "east"))
    effect = (region.map(PLANTED) if planted else CONSTANT) + departure
    outcome = effect * treated + 0.5 * price + level + rng.normal(0, 0.7, units)
    channel = rng.choice(["app", "phone", "shop", "web"], units)
    columns = {"place": place, "region": region, "channel": channel, "price": price, "age": age}
    return pd.DataFrame({**columns, "treated": treated.astype(int), "outcome": outcome})


def draw(seed: int, units: int, planted: bool, home: str) -> Effect:
    return estimate_effect(
        table(seed, units, planted),
        "treated",
        "outcome",
        covariates=["price", "age"],
        segments=["region", "channel"],
        cluster="place",
        model="words",
        home=home,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--planted", type=int, default=40, help="draws with an effect that varies")
    parser.add_argument("--constant", type=int, default=100, help="draws with none")
    parser.add_argument("--units", type=int, default=1000)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as home:
        for planted, draws in ((True, given.planted), (False, given.constant)):
            rows = []
            for seed in range(draws):
                effect = draw(2 * seed + planted, given.units, planted, home)
                found = effect.heterogeneity
                assert found is not None
                if not found.forest:
                    raise SystemExit(found.reason)
                parts = pd.DataFrame([each for each in effect.segments if each.column == "region"])
                truth = parts["value"].map(PLANTED) if planted else np.full(len(parts), CONSTANT)
                at_once = (parts["simultaneous_low"] <= truth) & (truth <= parts["simultaneous_high"])
                rows.append(
                    {
                        "coverage": ((parts["ci_low"] <= truth) & (truth <= parts["ci_high"])).mean(),
                        "covered at once": at_once.all(),
                        "region ranks first": found.forest.importance[0].variables == ["region"],
                        "variation claimed": found.varies,
                        "by the forest alone": found.forest.p_value < 0.05,
                    }
                )
            print(f"{'Planted' if planted else 'Constant'}: {draws} draws of {given.units} units")
            print(pd.DataFrame(rows).mean().round(3).to_string(), flush=True)


if __name__ == "__main__":
    main()
