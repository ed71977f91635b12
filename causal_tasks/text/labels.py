"""What each review says about each aspect."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from causal_tasks.study import Aspect

# Below this net tone, a review's remarks on an aspect are mixed or neutral and decide nothing.
CLEAR_TONE = 0.25


def label_reviews(
    clauses: pd.DataFrame, mentions: np.ndarray, tone: np.ndarray, aspects: Sequence[Aspect]
) -> pd.DataFrame:
    """One row for each review and aspect that it mentions: `review`, `aspect` (a position), `label`.

    `mentions` is (clauses, aspects) and `tone` is per clause. A label is positive, negative or mixed
    under a polarity contrast, and otherwise just mentioned.
    """
    clause, aspect = np.nonzero(mentions)
    remarks = pd.DataFrame(
        {"review": clauses["review"].to_numpy()[clause], "aspect": aspect, "tone": tone[clause]}
    )
    labels = remarks.groupby(["review", "aspect"], as_index=False)["tone"].mean()
    polar = np.array([each.contrast == "polarity" for each in aspects])[labels["aspect"]]
    net = labels.pop("tone")
    choices = np.select(
        [~polar, net >= CLEAR_TONE, net <= -CLEAR_TONE], ["mentioned", "positive", "negative"], "mixed"
    )
    return labels.assign(label=pd.array(choices, dtype="str"))
