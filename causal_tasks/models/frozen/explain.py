"""Attribution for the `frozen` model, in two steps.

Integrated Gradients over sentence vectors is nearly free, and finds the clauses that matter. Only those
are followed through the encoder, down to their words. Each unit is explained by the fold that left it out.
"""

from functools import lru_cache
from pathlib import Path
from threading import Lock
from typing import Any

import numpy as np
import pandas as pd
import torch
from captum.attr import IntegratedGradients
from torch import Tensor
from torch.nn.attention import sdpa_kernel

from causal_tasks.models.attribution import STEPS, WordWeights, attribute_tokens
from causal_tasks.models.data import HEADS, Bags, Sample
from causal_tasks.models.frozen.network import MAX_WIDTH, FrozenNetwork, restored
from causal_tasks.models.interface import Fitted
from causal_tasks.models.terms import explanation
from causal_tasks.results.effect import Explanation
from causal_tasks.text.corpus import runs
from causal_tasks.text.encoder import Encoder, pool
from causal_tasks.text.pretrained import KERNELS, Pretrained, batches, locate, one_thread

SAMPLED_CLAUSES = 4_000
LARGEST_BAG = 200
# One clause in this many is followed down to its words for each list, within these bounds.
CLAUSES_PER_FOLLOWED = 250
FOLLOWED = (5, 16)
# Aspects are explained side by side, and share one encoder.
_LOADING = Lock()


def explain(fitted: Fitted) -> Explanation:
    with _LOADING:
        reader = _reader(locate(*fitted.encoder)[0])
    return explain_frozen(fitted.weights, fitted.sample(explained_units), reader)


@lru_cache(maxsize=1)
def _reader(folder: Path) -> Pretrained:
    return Encoder(folder).reader


def explained_units(sizes: np.ndarray) -> np.ndarray:
    """A mask of random units with text, which together have about SAMPLED_CLAUSES clauses."""
    order = np.random.default_rng(0).permutation(np.flatnonzero(sizes))
    enough = np.searchsorted(np.cumsum(np.minimum(sizes, LARGEST_BAG)[order]), SAMPLED_CLAUSES) + 1
    return np.bincount(order[:enough], minlength=len(sizes)) > 0


def explain_frozen(weights: dict[str, np.ndarray], sample: Sample, reader: Pretrained) -> Explanation:
    bags, network, by_head = sample.bags, restored(weights), {}
    assert bags is not None
    with one_thread(), sdpa_kernel(KERNELS):
        scored = _score_clauses(network, sample, bags)
        for number, head in enumerate(HEADS):
            chosen = pd.concat([_strongest(scored, head, sign) for sign in (1, -1)])
            by_head[head] = _score_words(network, sample, bags, reader, chosen, number)
    return explanation(
        {head: summed.series for head, summed in by_head.items()},
        {head: summed.relative_error for head, summed in by_head.items()},
    )


def _strongest(scored: pd.DataFrame, head: str, sign: int) -> pd.DataFrame:
    """The clauses with the greatest `total` attribution of this sign, each in its strongest unit."""
    count = int(np.clip(len(scored) // CLAUSES_PER_FOLLOWED, *FOLLOWED))
    signed = scored.assign(total=scored.groupby("row")[head].transform("sum"))
    signed = signed.sort_values(head, ascending=sign < 0, kind="stable").drop_duplicates("row")
    return signed.loc[(sign * signed["total"]).loc[lambda total: total > 0].nlargest(count).index]


def _bag(bags: Bags, unit: int) -> tuple[np.ndarray, Tensor]:
    assert bags.vectors is not None
    rows = bags.rows[bags.offsets[unit] : bags.offsets[unit + 1]][:LARGEST_BAG]
    return rows, torch.from_numpy(bags.vectors[rows]).float()


def _projected(network: FrozenNetwork, vectors: Tensor, fold: Tensor) -> Tensor:
    """Project each vector with its own fold's weights: first for the maximum, and then for the mean."""
    both = torch.cat([network.project(vectors), network.project_mean(vectors)], dim=-1)
    return both[torch.arange(len(fold)), fold]


def _score_clauses(network: FrozenNetwork, sample: Sample, bags: Bags) -> pd.DataFrame:
    """Each head's attribution to each clause of some units, against a bag of average clauses.

    The projection is linear and takes the average clause to zero, so the path may start after it.
    """
    chosen = np.flatnonzero(explained_units(bags.sizes))
    rows, vectors = zip(*(_bag(bags, unit) for unit in chosen.tolist()), strict=True)
    sizes = np.array([len(own) for own in rows])
    owner = np.repeat(np.arange(len(chosen)), sizes)
    slot = runs(np.zeros_like(sizes), sizes)
    fold = torch.tensor(sample.fold[chosen])
    projected = _projected(network, torch.cat(vectors), fold[owner])
    starts, shares = np.cumsum(sizes) - sizes, np.zeros((len(owner), len(HEADS)))

    def forward(clauses: Tensor, fold: Tensor) -> Tensor:
        pooled = [clauses[..., :MAX_WIDTH].amax(1), clauses[..., MAX_WIDTH:].mean(1)]
        return network.heads.in_own_fold(torch.cat(pooled, dim=-1), fold)

    for batch in batches(sizes, 1_000):
        places = starts[batch, None] + np.arange(sizes[batch[0]])
        for number in range(len(HEADS)):
            attribution = IntegratedGradients(forward).attribute(
                projected[places], target=number, additional_forward_args=(fold[batch],), n_steps=STEPS // 2
            )
            shares[places, number] = attribution.sum(-1).numpy()
    return pd.DataFrame(shares, columns=HEADS).assign(unit=chosen[owner], slot=slot, row=np.concatenate(rows))


def _score_words(
    network: FrozenNetwork, sample: Sample, bags: Bags, reader: Pretrained, clauses: pd.DataFrame, head: int
) -> WordWeights:
    """Each clause's total, shared among its words by their attribution with the rest of the bag held."""

    def forward(embeddings: Tensor, peak: Tensor, total: Tensor, size: Tensor, fold: Tensor) -> Tensor:
        vector = pool(reader.model(inputs_embeds=embeddings.to(reader.hardware.dtype))[0]).cpu()
        own = _projected(network, vector, fold)
        pooled = [own[:, :MAX_WIDTH].maximum(peak), (own[:, MAX_WIDTH:] + total) / size]
        return network.heads.in_own_fold(torch.cat(pooled, dim=-1), fold)[:, head].to(embeddings.device)

    summed = WordWeights()
    if clauses.empty:
        return summed
    texts = bags.texts.iloc[clauses["row"]].tolist()
    encodings: list[Any] = reader.tokenizer.backend_tokenizer.encode_batch(texts)
    rests = [
        _rest(network, sample, bags, *place) for place in zip(clauses["unit"], clauses["slot"], strict=True)
    ]
    for batch in batches(np.array([len(encoding.ids) for encoding in encodings]), 1_000):
        extra = tuple(torch.stack(part) for part in zip(*(rests[index] for index in batch), strict=True))
        own = [encodings[index] for index in batch]
        attributions, deltas = attribute_tokens(
            forward, reader.model, reader.tokenizer.pad_token_id, own, extra
        )
        for index, attribution, delta in zip(batch, attributions, deltas, strict=True):
            summed.add(
                texts[index], encodings[index], attribution, float(delta), clauses["total"].iloc[index]
            )
    return summed


def _rest(network: FrozenNetwork, sample: Sample, bags: Bags, unit: int, slot: int) -> tuple[Tensor, ...]:
    """The pooled remainder of a bag without one clause, with the bag's size and fold."""
    _, vectors = _bag(bags, unit)
    fold = torch.tensor(sample.fold[unit])
    others = _projected(network, vectors, fold.expand(len(vectors)))[torch.arange(len(vectors)) != slot]
    peak = others[:, :MAX_WIDTH].amax(0) if len(others) else torch.full((MAX_WIDTH,), -torch.inf)
    return peak, others[:, MAX_WIDTH:].sum(0), torch.tensor([len(vectors)]), fold
