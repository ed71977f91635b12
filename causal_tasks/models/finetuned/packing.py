"""Each unit's reviews as one sequence of tokens (Li, Culotta and Mattei 2026).

A sequence is CLS, then the reviews, each closed by SEP. Room goes to the first four sentences of each
review, and then to one more from each in turns. What is kept stays in the order in which it was written.
"""

import copy
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from causal_tasks.errors import InputError
from causal_tasks.models.data import Bags
from causal_tasks.text.pretrained import word_at

OPENING_SENTENCES = 4
_UNITS_AT_ONCE = 512


@dataclass
class Passage:
    """One unit's sequence. `word_ids` places each token in `words`, and is None for CLS and SEP."""

    ids: list[int]
    word_ids: list[int | None]
    words: list[str] = field(default_factory=list)


class Packer:
    def __init__(self, tokenizer: Any, max_tokens: int) -> None:
        self.opener, self.separator, self.padding = (
            tokenizer.cls_token_id,
            tokenizer.sep_token_id,
            tokenizer.pad_token_id,
        )
        if None in (self.opener, self.separator, self.padding):
            raise InputError(
                "The model in tuning.base lacks a CLS, SEP or padding token. Name an encoder such as BERT."
            )
        self.max_tokens = max_tokens
        self._backend = copy.deepcopy(tokenizer.backend_tokenizer)
        self._backend.no_padding()
        self._backend.no_truncation()
        # If a reviewer typed "[SEP]", it must be read as text and not as the special token.
        self._backend.encode_special_tokens = True

    def sequences(self, bags: Bags) -> list[np.ndarray]:
        """Every unit's token ids."""
        passages = self.passages(bags, np.arange(len(bags.sizes)), spell=False)
        return [np.array(passage.ids, dtype=np.int32) for passage in passages]

    def passages(self, bags: Bags, units: np.ndarray, spell: bool = True) -> Iterator[Passage]:
        """These units' sequences. Without `spell` they have only their ids, which is quicker."""
        for start in range(0, len(units), _UNITS_AT_ONCE):
            block = units[start : start + _UNITS_AT_ONCE]
            queues = [self._queue(bags, unit) for unit in block]
            rows = np.unique(np.concatenate([bags.rows[places] for places, _ in queues]))
            texts = [_closed(text) for text in bags.texts.iloc[rows].tolist()]
            encodings = self._backend.encode_batch(texts, add_special_tokens=False)
            clauses = dict(zip(rows.tolist(), zip(texts, encodings, strict=True), strict=True))
            for places, reviews in queues:
                own = [clauses[row] for row in bags.rows[places].tolist()]
                yield self._passage(own, places, reviews, spell)

    def _queue(self, bags: Bags, unit: int) -> tuple[np.ndarray, np.ndarray]:
        """A unit's positions in `bags.rows`, in the order that they are packed, and the review of each."""
        assert bags.review is not None
        assert bags.sentence is not None
        places = np.arange(bags.offsets[unit], bags.offsets[unit + 1])
        opens = np.diff(bags.review[places], prepend=-1) != 0
        sentence = np.cumsum(opens | (np.diff(bags.sentence[places], prepend=-1) != 0))
        review = np.cumsum(opens) - 1
        turn = np.maximum(sentence - sentence[opens][review], OPENING_SENTENCES - 1)
        # A clause takes at least two tokens, so only this many can fit and need to be tokenised.
        order = np.argsort(turn, kind="stable")[: self.max_tokens // 2]
        return places[order], review[order]

    def _passage(
        self, clauses: list[tuple[str, Any]], places: np.ndarray, reviews: np.ndarray, spell: bool
    ) -> Passage:
        lengths = np.array([len(encoding) for _, encoding in clauses], dtype=int)
        # The SEP that closes a review is counted in the length of its first clause.
        costs = lengths + ~pd.Index(reviews).duplicated()
        taken = np.minimum(lengths, self.max_tokens - 1 - np.cumsum(costs) + lengths)
        kept = [index for index in np.argsort(places) if taken[index] > 0]
        passage = Passage([self.opener], [None])
        for number, index in enumerate(kept):
            if number and reviews[index] != reviews[kept[number - 1]]:
                self._separate(passage)
            text, encoding = clauses[index]
            passage.ids += encoding.ids[: taken[index]]
            if spell:
                _spell(passage, text, encoding, taken[index])
        self._separate(passage)
        return passage

    def _separate(self, passage: Passage) -> None:
        passage.ids.append(self.separator)
        passage.word_ids.append(None)


def _closed(clause: str) -> str:
    """All clauses end alike. A comma would reveal that a neighbour was removed, and so the treatment."""
    return f" {clause}" if clause.endswith(("!", "?")) else f" {clause}."


def _spell(passage: Passage, text: str, encoding: Any, tokens: int) -> None:
    previous = None
    for word_id in encoding.word_ids[:tokens]:
        if word_id != previous:
            passage.words.append(word_at(text, encoding, previous := word_id))
        passage.word_ids.append(len(passage.words) - 1)
