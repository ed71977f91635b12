"""Any number of reviews that do not repeat, grown from a public data set."""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.common import read

REPLACED_SHARE = 0.25
PAPER = {"reviews": 677_210, "entities": 83_795}
# Each shape's data set and pack.
SHAPES = {
    "short": ("professors", "teachers"),
    "long": ("hotels", "hotels"),
    "single": ("professors", "teachers"),
    "dominant": ("professors", "teachers"),
}


def grown(folder: Path, shape: str, count: int) -> pd.DataFrame:
    """The real reviews, and then copies with a quarter of their words replaced by random ones.

    The first rows are the same whatever the count. `single` has one entity, and in `dominant` one has 80%.
    """
    real = read(folder, SHAPES[shape][0], usecols=["entity", "date", "rating", "text"])
    code, names = pd.factorize(real["entity"])
    copies = []
    for number in range(-(-count // len(real))):
        entity = (number * len(names) + code) % PAPER["entities"]
        if shape in ("single", "dominant"):
            entity[np.random.default_rng(number).random(len(real)) < (1 if shape == "single" else 0.8)] = 0
        text = _varied(real["text"], np.random.default_rng(number)) if number else real["text"]
        copies.append(real.assign(entity=[f"entity {each}" for each in entity], text=text))
    return pd.concat(copies, ignore_index=True)[:count]


def _varied(texts: pd.Series, random: np.random.Generator) -> list[str]:
    split = [text.split() for text in texts.tolist()]
    words = np.array([word for own in split for word in own], dtype=object)
    plain = np.array([word.isalpha() and word.islower() for word in words])
    replaced = plain & (random.random(len(words)) < REPLACED_SHARE * len(words) / plain.sum())
    words[replaced] = random.choice(words[plain], replaced.sum())
    return [" ".join(own) for own in np.split(words, np.cumsum([len(own) for own in split])[:-1])]


if __name__ == "__main__":
    # In a process of its own, because a child's peak memory starts from its parent's.
    data, shape, count, target = sys.argv[1:]
    grown(Path(data), shape, int(count)).to_csv(target, index=False)
