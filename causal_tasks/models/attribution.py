"""Integrated Gradients (Sundararajan et al. 2017) over a transformer's tokens, summed into whole words."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import pandas as pd
import torch
from captum.attr import IntegratedGradients
from torch import Tensor

from causal_tasks.text.pretrained import word_at

STEPS = 16
TOKENS_AT_ONCE = 4_096


@dataclass
class WordWeights:
    """One head's attributions by word, and their error: how far their sum is from the change in output."""

    weights: dict[str, float] = field(default_factory=lambda: defaultdict(float))
    error: float = 0.0
    explained: float = 0.0

    def add(
        self, text: str, encoding: Any, attribution: Tensor, delta: float, total: float | None = None
    ) -> None:
        words = [None if word is None else word_at(text, encoding, word) for word in encoding.word_ids]
        self.add_words(words, attribution, delta, total)

    def add_words(
        self, spelled: list[str | None], attribution: Tensor, delta: float, total: float | None = None
    ) -> None:
        """`spelled` has each token's whole word, or None for a special token.

        Given a `total`, it is shared among the words that push its way, in proportion to their push.
        """
        words: dict[str, float] = defaultdict(float)
        for own, value in zip(spelled, attribution.tolist(), strict=True):
            if own is not None:
                words[own] += value
        if total is not None:
            push = {word: value for word, value in words.items() if value * total > 0}
            words = {word: total * value / sum(push.values()) for word, value in push.items()}
        for word, value in words.items():
            self.weights[word] += value
        self.error += abs(delta)
        self.explained += abs(float(attribution.sum()) - delta)

    @property
    def series(self) -> pd.Series:
        return pd.Series(dict(self.weights), dtype=float)

    @property
    def relative_error(self) -> float:
        return self.error / self.explained if self.explained else 0.0


def attribute_tokens(
    forward: Callable[..., Tensor],
    model: Any,
    pad_id: int,
    encodings: list[Any],
    extra: tuple[Tensor, ...] = (),
) -> tuple[Tensor, Tensor]:
    """Attributions (texts, tokens) and convergence deltas (texts), for texts of one length.

    `forward(embeddings, *extra)` gives one number for each text. The baseline keeps the special tokens
    and puts padding in place of every word.
    """
    ids = torch.tensor([encoding.ids for encoding in encodings], device=model.device)
    special = torch.tensor(
        [[word is None for word in each.word_ids] for each in encodings], device=model.device
    )
    embed = model.get_input_embeddings()
    attribution, delta = IntegratedGradients(forward).attribute(
        embed(ids).float(),
        baselines=embed(torch.where(special, ids, pad_id)).float(),
        additional_forward_args=extra,
        n_steps=STEPS,
        internal_batch_size=max(len(ids), TOKENS_AT_ONCE // ids.shape[1]),
        return_convergence_delta=True,
    )
    return attribution.sum(-1).detach().cpu(), delta.detach().cpu()
