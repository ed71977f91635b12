"""What CLS attends to after tuning and not before (Li, Culotta and Mattei 2026)."""

from collections import defaultdict
from itertools import groupby

import numpy as np
import pandas as pd
import torch

from causal_tasks.models.finetuned.network import TunedNetwork
from causal_tasks.models.finetuned.packing import Passage
from causal_tasks.models.terms import says_something, top_terms
from causal_tasks.results.effect import Term

TOP_WORDS = 5
SPAN_WORDS = 3


@torch.no_grad()
def word_attention(network: TunedNetwork, passage: Passage) -> np.ndarray:
    """Each word's share of the last layer's attention from CLS to words, averaged over heads."""
    ids = torch.tensor([passage.ids], device=network.hardware.device)
    last = network.encode(input_ids=ids, output_attentions=True).attentions[-1]
    weights = last[0, :, 0].float().mean(0).cpu().numpy()
    tokens = [place for place, word in enumerate(passage.word_ids) if word is not None]
    by_word = np.bincount(np.array(passage.word_ids)[tokens].astype(int), weights[tokens])
    return by_word / (by_word.sum() or 1.0)


def compare_attention(seen: list[tuple[list[str], np.ndarray, np.ndarray]]) -> dict[str, list[Term]]:
    """Compare each unit's attention before and after tuning. A term's weight is the attention it gained.

    `tokens` are among a unit's top words after tuning and not before. `spans` has each unit's run of
    words, within a clause, that gained most.
    """
    gains: dict[str, dict[str, float]] = {"tokens": defaultdict(float), "spans": defaultdict(float)}
    for words, before, after in seen:
        places, gain = np.flatnonzero([says_something(word) for word in words]), after - before
        old, new = (places[np.argsort(-own[places], kind="stable")[:TOP_WORDS]] for own in (before, after))
        for place in np.setdiff1d(new, old):
            gains["tokens"][words[place]] += gain[place]
        # A clause's closing stop is spelled as an empty word.
        clause = np.cumsum([not word for word in words])
        runs = [list(run) for _, run in groupby(places, clause.__getitem__)]
        spans = [
            run[start : start + SPAN_WORDS]
            for run in runs
            for start in range(max(1, len(run) - SPAN_WORDS + 1))
        ]
        if spans:
            best = spans[np.argmax([gain[span].sum() for span in spans])]
            gains["spans"][" ".join(words[place] for place in best)] += gain[best].sum()
    return {name: top_terms(pd.Series(dict(weights), dtype=float)) for name, weights in gains.items()}
