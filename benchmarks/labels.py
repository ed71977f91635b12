"""The labeller against people's labels: CEBaB's crowd labels, and hotel guests' own aspect ratings."""

import numpy as np
import pandas as pd

from benchmarks.common import parser, read
from causal_tasks.labels.pretrained import label_with_models, vectors_for
from causal_tasks.store import Store, open_store
from causal_tasks.study import Study, build_study
from causal_tasks.text.corpus import build_corpus

HOTEL_RATINGS = {
    "service": "staff",
    "cleanliness": "cleanliness",
    "rooms": "comfort",
    "location": "location",
    "value": "price",
}


def labels(reviews: pd.DataFrame, study: Study, store: Store) -> pd.DataFrame:
    """(reviews, aspects), with "absent" where there is no mention."""
    corpus = build_corpus(reviews["text"])
    vectors = vectors_for(store, study, corpus.texts)
    found = label_with_models(store, study, reviews, corpus, study.aspects, vectors)[0].labels
    wide = (
        found.pivot(index="review", columns="aspect", values="label").reindex(reviews.index).fillna("absent")
    )
    return wide.rename(columns=lambda place: study.aspects[place].name)


def scores(ours: pd.Series, theirs: pd.Series) -> dict[str, float]:
    opinion = theirs.isin(["positive", "negative"])
    decided = opinion & ours.isin(["positive", "negative"])
    return {
        "mention right": ((ours != "absent") == opinion)[theirs.notna()].mean(),
        "mentions found": (ours != "absent")[opinion].mean(),
        "decided": decided.sum() / (opinion & (ours != "absent")).sum(),
        "polarity right": (ours == theirs)[decided].mean(),
    }


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--sentiment", help="another labeller to measure")
    arguments.add_argument("--hotels", type=int, default=3_000, help="how many hotel reviews")
    given = arguments.parse_args()
    store = open_store(given.home)

    def labelled(reviews: pd.DataFrame, pack: str) -> pd.DataFrame:
        return labels(
            reviews, build_study({"name": pack, "aspects": pack, "sentiment": given.sentiment}), store
        )

    reviews = read(given.data, "restaurants")
    ours = labelled(reviews, "restaurants")
    for part, rows in (("all", slice(None)), ("odd rows", slice(1, None, 2))):
        table = {
            name: scores(ours[name][rows], reviews[name][rows])
            for name in ("food", "service", "ambiance", "noise")
        }
        print(f"restaurants, {part}\n{pd.DataFrame(table).T.round(3)}\n")

    if given.hotels:
        reviews = read(given.data, "hotels").sample(given.hotels, random_state=0, ignore_index=True)
        ours = labelled(reviews, "hotels")
        table = {}
        for column, name in HOTEL_RATINGS.items():
            theirs = pd.Series(
                np.select([reviews[column] >= 4, reviews[column] <= 2], ["positive", "negative"], "")
            )
            table[column] = scores(ours[name], theirs)
        print(f"hotels, where the guest gave 1-2 or 4-5\n{pd.DataFrame(table).T.iloc[:, 1:].round(3)}")


if __name__ == "__main__":
    main()
