"""401(k) eligibility and assets: AIPW against published figures, and the forest against R's grf."""

import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.common import parser, read, timed
from causal_tasks import estimate_effect
from causal_tasks.cohorts.cohort import finish
from causal_tasks.cohorts.from_table import Roles, draft_from_table
from causal_tasks.effects.estimators import Predictions
from causal_tasks.heterogeneity.features import features_of, matrix_of
from causal_tasks.heterogeneity.forest import grow, spread
from causal_tasks.models.data import Sample
from causal_tasks.models.fit import fit

COVARIATES = ("age", "inc", "educ", "fsize", "marr", "twoearn", "db", "pira", "hown")
PUBLISHED = {"forests": (8202, 1118), "lasso": (9580, 1325)}
# grf fits its own propensity and outcome, so nothing of ours is in its answer. Two seeds show its own noise.
GRF = """
paths <- commandArgs(TRUE)
d <- read.csv(paths[1])
effects <- function(seed) predict(grf::causal_forest(
  d[-(1:2)], d$outcome, d$treatment, num.trees = 500, num.threads = 1, seed = seed))$predictions
write.csv(data.frame(grf = effects(1), grf_again = effects(2)), paths[2], row.names = FALSE)
"""


def main() -> None:
    own = parser(__doc__)
    own.add_argument("rscript", help="the path of an Rscript that has grf")
    given = own.parse_args()
    frame = read(given.data, "pension")
    effect = estimate_effect(frame, "e401", "net_tfa", covariates=COVARIATES, model="words", home=given.home)
    assert effect.estimate is not None
    print(f"AIPW {effect.estimate:,.0f} (SE {effect.std_error:,.0f})")
    for name, (published, error) in PUBLISHED.items():
        print(f"  {(effect.estimate - published) / error:+.2f} SE from DoubleML's {published:,} with {name}")
    if found := effect.heterogeneity:
        print(found.sentence, found.p_value, found.forest.importance[:3] if found.forest else found.reason)

    cohort = finish(draft_from_table(frame, Roles("e401", "net_tfa", covariates=COVARIATES))[0], 0)
    units, variables = cohort.units, cohort.covariates
    fitted = Predictions.of(fit(Sample(units, variables), None).predictions)
    matrix = matrix_of(features_of(variables))
    grown, seconds = timed(lambda: grow(fitted, matrix, units["fold"].to_numpy(), units["key"].to_numpy(), 0))
    with tempfile.TemporaryDirectory() as scratch:
        script, data, answer = (Path(scratch, name) for name in ("grf.R", "data.csv", "effects.csv"))
        script.write_text(GRF)
        units[["outcome", "treatment"]].join(variables).astype(float).to_csv(data, index=False)
        subprocess.run([given.rscript, script, data, answer], check=True)
        effects = pd.read_csv(answer).assign(ours=grown.effects)
    print(f"Our forest took {seconds:.1f} s")
    print(pd.DataFrame({name: spread(each.to_numpy()) for name, each in effects.items()}).round())
    for method in ("pearson", "spearman"):
        print(method, effects.corr(method)["grf"].round(2).to_dict())
    print("By quartile of income")
    print(effects.groupby(np.asarray(pd.qcut(variables["field:inc"], 4, labels=False))).mean().round())


if __name__ == "__main__":
    main()
