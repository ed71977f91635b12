"""Keith et al.'s (2023) randomised trial, confounded by rejection sampling through what its text shows."""

import numpy as np

from benchmarks.common import parser, read
from causal_tasks import estimate_effect

PUBLISHED = {"their best": 0.13, "their naive": 0.17, "their linear AIPW": 1.79}


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--draws", type=int, default=30)
    given = arguments.parse_args()
    trial = read(given.data, "text_rct")
    treated = trial["T"] == 1
    truth = trial["Y"][treated].mean() - trial["Y"][~treated].mean()
    wanted = np.where((trial["C"] == 0) == treated, 0.85, 0.15)
    odds = wanted / np.where(treated, treated.mean(), 1 - treated.mean())
    found = []
    for seed in range(given.draws):
        kept = trial[np.random.default_rng(seed).random(len(trial)) < odds / odds.max()]
        effect = estimate_effect(kept, "T", "Y", text="X", home=given.home)
        oracle = estimate_effect(kept, "T", "Y", covariates="C")
        found.append([effect.estimate, effect.naive, oracle.estimate, effect.ci_low, effect.ci_high])
    figures = np.array(found, dtype=float)
    print(f"truth {truth:.3f}; {len(kept)} units a draw; mean relative error over {given.draws} draws:")
    errors = np.abs(figures[:, :3] - truth).mean(0) / truth
    for name, error in (dict(zip(("whystars", "naive", "given C"), errors, strict=True)) | PUBLISHED).items():
        print(f"  {name:20}{error:.2f}")
    print(f"intervals cover in {np.mean((figures[:, 3] <= truth) & (truth <= figures[:, 4])):.0%}")


if __name__ == "__main__":
    main()
