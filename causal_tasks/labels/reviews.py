"""What each review says about each aspect."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from causal_tasks.study import Aspect

# Below this net tone, a review's remarks on an aspect are mixed or neutral and decide nothing.
CLEAR_TONE = 0.25


def label_reviews(
    clauses: pd.DataFrame,
    mentions: np.ndarray,
    tone: np.ndarray,
    aspects: Sequence[Aspect],
    denied: np.ndarray | None = None,
) -> pd.DataFrame:
    """One row for each review and aspect that it mentions: `review`, `aspect` (a position), `label`.

    `mentions` and `denied` are (clauses, aspects), and `tone` is per clause. Under a polarity contrast a
    label is positive, negative or mixed; otherwise it is mentioned, or denied if every mention is negated.
    """
    clause, aspect = np.nonzero(mentions)
    review = clauses["review"].to_numpy()[clause]
    remarks = pd.DataFrame({"review": review, "aspect": aspect, "tone": tone[clause]})
    remarks["denied"] = 0.0 if denied is None else denied[clause, aspect]
    labels = remarks.groupby(["review", "aspect"], as_index=False).mean()
    polar = np.array([each.contrast == "polarity" for each in aspects])[labels["aspect"]]
    net, all_denied = labels.pop("tone"), labels.pop("denied") == 1
    choices = np.select(
        [~polar & all_denied, ~polar, net >= CLEAR_TONE, net <= -CLEAR_TONE],
        ["denied", "mentioned", "positive", "negative"],
        "mixed",
    )
    return labels.assign(label=pd.array(choices, dtype="str"))
