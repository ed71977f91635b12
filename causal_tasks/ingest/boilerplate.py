"""Sentences that a site adds to many reviews, such as a note that they came from a promotion.

They are found across a whole snapshot, and removed when it is loaded. Stored reviews keep them. Otherwise
a review's identity would depend on whether tonight's file has enough other reviews to reveal them.
"""

import re
from collections import Counter

import pandas as pd

SAMPLE_REVIEWS = 20_000
MIN_REPEATS = 5
MIN_SHARE = 0.002
MIN_WORDS = 4
# People repeat opinions too, so a sentence must be about the review itself, or stand beside nearly
# all of many different texts.
NEARLY_ALL, MIN_REVIEWS = 0.8, 30
MAX_SENTENCES, MAX_CHARACTERS = 20, 300
_EDGE = 2
_BETWEEN = re.compile(r"\s*\n\s*|(?<=[.!?\]])\s+|\s*(?=\[)")
_ABOUT_THE_REVIEW = re.compile(
    r"^\[.*\]$|\b(?:this review|review (?:was|is|has|collected|provided|left|posted|written)|honest review"
    r"|originally (?:posted|published)|(?:posted|submitted|sent) (?:via|from my)|found this helpful"
    r"|verified (?:purchase|buyer|review)|rights reserved|automatically translated|in exchange for)\b",
    re.IGNORECASE,
)


def find_boilerplate(texts: pd.Series) -> list[str]:
    """Among the first and last sentences of texts that have others, those that repeat word for word."""
    counts: Counter[str] = Counter()
    written = [text for text in texts.tolist() if text]
    for text in written:
        if len(sentences := _BETWEEN.split(text)) > 1:
            counts.update({*sentences[:_EDGE], *sentences[-_EDGE:]})
    varied = 2 * len(set(written)) > len(written)
    common = [
        sentence
        for sentence, count in counts.items()
        if count >= max(MIN_REPEATS, MIN_SHARE * len(written))
        and len(sentence.split()) >= MIN_WORDS
        and len(sentence) <= MAX_CHARACTERS
        and (
            _ABOUT_THE_REVIEW.search(sentence)
            or (varied and count >= max(MIN_REVIEWS, NEARLY_ALL * len(written)))
        )
    ]
    return sorted(common, key=lambda sentence: (-len(sentence), sentence))[:MAX_SENTENCES]


def without_boilerplate(texts: pd.Series, sentences: list[str]) -> pd.Series:
    """No line is added or removed, because `sides` marks each line as pros, cons or neither."""
    if not sentences:
        return texts
    return texts.str.replace(f" ?(?:{'|'.join(map(re.escape, sentences))})", "", regex=True)
