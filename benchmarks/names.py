"""How many names are masked in real reviews, and what else is, against a model's labels."""

import re
from collections import Counter

from transformers import pipeline

from benchmarks.common import parser, read
from causal_tasks.text.corpus import build_corpus
from causal_tasks.text.names import Names

REFERENCE = "dslim/bert-base-NER"
MAX_CHARACTERS = 1500
_WORD = re.compile(r"[^\W\d_]{2,}")


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--reviews", type=int, default=400, help="how many of each set are labelled")
    arguments.add_argument("--study", type=int, default=5000, help="how many the masker learns from")
    given = arguments.parse_args()
    tag = pipeline("token-classification", model=REFERENCE, aggregation_strategy="first")
    for name in ("professors", "hotels"):
        texts = read(given.data, name)["text"].dropna().sample(given.study, random_state=0)
        texts = texts.str[:MAX_CHARACTERS]
        names = Names.of(build_corpus(texts).texts["text"])
        counts, other = Counter[str](), Counter[str]()
        for text in texts[: given.reviews]:
            tagged = tag(text)
            spans, lower = names.spans(text), names.spans(text.lower())
            for at in (word.start() for word in _WORD.finditer(text)):
                kind = next(
                    (each["entity_group"] for each in tagged if each["start"] <= at < each["end"]), ""
                )
                masked, masked_lower = (
                    any(start <= at < end for start, end in own) for own in (spans, lower)
                )
                if kind == "PER":
                    counts.update(names=1, found=masked, lower=masked_lower)
                else:
                    counts.update(others=1)
                    other[kind or "untagged"] += masked
        print(
            f"{name}: of {counts['names']} words in names, {counts['found'] / counts['names']:.1%} are "
            f"masked, and {counts['lower'] / counts['names']:.1%} once all is in lower case. Of "
            f"{counts['others']:,} other words, {other.total() / counts['others']:.2%} are masked:",
            dict(other),
        )


if __name__ == "__main__":
    main()
