"""The language of a review, by Compact Language Detector 2."""

import pandas as pd
import pycld2

UNDETERMINED = "und"
SAMPLE_CHARACTERS = 1_000
MIN_FOREIGN_BYTES = 30
MIN_FOREIGN_PERCENT = 80
# Sloppy English is taken for these far more often than a review is written in them.
LOOKALIKES = {"sco", "la", "sa", "gv", "fy", "ia", "ie", "vo", "tlh", "zzp", "xx", "un"}
RENAMED = {"iw": "he", "jw": "jv"}


def languages(texts: pd.Series) -> pd.Series:
    """ISO 639 codes. In doubt it is "und", because a review taken for foreign is in no estimate."""
    return pd.Series([_language(text) for text in texts], index=texts.index, dtype="str")


def _language(text: str) -> str:
    sample = text[:SAMPLE_CHARACTERS]
    if not sample.isprintable():  # The detector refuses control characters.
        sample = " ".join(word for word in sample.split() if word.isprintable())
    reliable, size, guesses = pycld2.detect(sample, isPlainText=True)
    _, code, percent, _ = guesses[0]
    code = code.split("-")[0]
    sure = code == "en" or (size >= MIN_FOREIGN_BYTES and percent >= MIN_FOREIGN_PERCENT)
    return RENAMED.get(code, code) if reliable and sure and code not in LOOKALIKES else UNDETERMINED
