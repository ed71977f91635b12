"""Labels from the user's own column."""

import numpy as np
import pandas as pd

from causal_tasks.errors import InputError
from causal_tasks.study import Aspect

_SPELLINGS = {
    "positive": ("positive", "pos", "good", "praise", "+"),
    "negative": ("negative", "neg", "bad", "complaint", "-1"),
    "mixed": ("mixed", "neutral", "conflict"),
    "yes": ("1", "true", "yes", "y", "mentioned", "present"),
    "no": ("0", "false", "no", "n"),
    "absent": ("absent", "not mentioned"),
    "unknown": ("unknown", "unsure"),
}
_MEANINGS = {spelling: meaning for meaning, spellings in _SPELLINGS.items() for spelling in spellings}


def given_labels(column: pd.Series, aspect: Aspect) -> pd.DataFrame:
    """`review` and `label`, for the reviews that are not silent on the aspect. A blank is unknown."""
    numeric = pd.api.types.is_numeric_dtype(column)
    words = (column.map("{:g}".format, na_action="ignore") if numeric else column).astype("str").str.lower()
    meaning = words.fillna("unknown").map(_MEANINGS)
    if meaning.isna().any():
        raise InputError(
            f"The label column '{aspect.column}' holds {words[meaning.isna()].iloc[0][:40]!r}. Recode it as "
            "positive, negative, mixed and absent, or as 1 and 0, with a blank where it is not known."
        )
    if aspect.contrast == "mention":
        if not meaning.isin(["no", "absent"]).any():
            # A column that only ever ticks the mentions leaves the others blank.
            meaning = meaning.mask(words.isna(), "absent")
        readings = dict.fromkeys(["positive", "negative", "mixed", "yes"], "mentioned") | {"no": "absent"}
    else:
        # If the column also has negative labels, such as -1, then 0 is neither praise nor complaint.
        readings = {"yes": "positive", "no": "absent" if (meaning == "negative").any() else "negative"}
    label = meaning.replace(readings).astype("str").array
    labels = pd.DataFrame({"review": np.arange(len(column)), "label": label})
    return labels[labels["label"] != "absent"]
