"""Attribution for the `frozen` model, in two steps.

Integrated Gradients over sentence vectors is nearly free, and finds the clauses that matter. Only those
are followed through the encoder, down to their words. Each unit is explained by the fold that left it out.
"""

from typing import Any

import numpy as np
import pandas as pd
import torch
from captum.attr import IntegratedGradients
from torch import Tensor

from causal_tasks.effects.results import Explanation
from causal_tasks.explain.terms import explanation
from causal_tasks.explain.tokens import STEPS, Tally, attribute_tokens
from causal_tasks.models.data import HEADS, Bags, Sample
from causal_tasks.models.frozen import FrozenNetwork
from causal_tasks.text.encoder import pool
from causal_tasks.text.pretrained import Reader, batches

SAMPLED_CLAUSES = 4_000
LARGEST_BAG = 200
CLAUSES_PER_LIST = 16


def explain_frozen(weights: dict[str, np.ndarray], sample: Sample, reader: Reader) -> Explanation:
    bags = sample.bags
    assert bags is not None
    assert bags.vectors is not None
    network = FrozenNetwork(bags.vectors.shape[1]).requires_grad_(False)
    network.load_state_dict({name: torch.tensor(value) for name, value in weights.items()})
    scored = _score_clauses(network, sample, bags)
    tallies = {}
    for number, head in enumerate(HEADS):
        chosen = pd.concat([_strongest(scored, head, sign) for sign in (1, -1)])
        tallies[head] = _score_words(network, sample, bags, reader, chosen, number)
    return explanation(
        {head: tally.series for head, tally in tallies.items()},
        {head: tally.relative_error for head, tally in tallies.items()},
    )


def _strongest(scored: pd.DataFrame, head: str, sign: int) -> pd.DataFrame:
    """The clauses with the greatest `total` attribution of this sign, each where it counted most."""
    signed = scored.assign(total=scored.groupby("row")[head].transform("sum"))
    signed = signed.sort_values(head, ascending=sign < 0, kind="stable").drop_duplicates("row")
    return signed.loc[(sign * signed["total"]).loc[lambda total: total > 0].nlargest(CLAUSES_PER_LIST).index]


def _bag(bags: Bags, unit: int) -> tuple[np.ndarray, Tensor]:
    assert bags.vectors is not None
    rows = bags.rows[bags.offsets[unit] : bags.offsets[unit + 1]][:LARGEST_BAG]
    return rows, torch.from_numpy(bags.vectors[rows]).float()


def _own_fold(outputs: Tensor, fold: Tensor) -> Tensor:
    return outputs[fold, torch.arange(len(fold))]


def _score_clauses(network: FrozenNetwork, sample: Sample, bags: Bags) -> pd.DataFrame:
    """Each head's attribution to each clause of some units, against a bag of average clauses."""
    sizes = np.minimum(bags.sizes, LARGEST_BAG)
    order = np.random.default_rng(0).permutation(np.flatnonzero(sizes))
    chosen = order[: np.searchsorted(np.cumsum(sizes[order]), SAMPLED_CLAUSES) + 1]

    def forward(vectors: Tensor, fold: Tensor) -> Tensor:
        return _own_fold(network.from_pooled(network.project(vectors).amax(1), vectors.mean(1)), fold)

    parts = []
    for batch in batches(sizes[chosen], 1_000):
        units = chosen[batch]
        rows, vectors = zip(*(_bag(bags, unit) for unit in units), strict=True)
        inputs, size = torch.stack(vectors), len(rows[0])
        part = {
            "unit": units.repeat(size),
            "slot": np.tile(np.arange(size), len(units)),
            "row": np.concatenate(rows),
        }
        for number, head in enumerate(HEADS):
            attribution = IntegratedGradients(forward).attribute(
                inputs,
                baselines=network.centre.expand_as(inputs),
                target=number,
                additional_forward_args=(torch.tensor(sample.fold[units]),),
                n_steps=STEPS // 2,
            )
            part[head] = attribution.sum(-1).ravel().numpy()
        parts.append(pd.DataFrame(part))
    return pd.concat(parts, ignore_index=True)


def _score_words(
    network: FrozenNetwork, sample: Sample, bags: Bags, reader: Reader, clauses: pd.DataFrame, head: int
) -> Tally:
    """Each clause's total, shared among its words by their attribution with the rest of the bag held."""

    def forward(embeddings: Tensor, peak: Tensor, total: Tensor, size: Tensor, fold: Tensor) -> Tensor:
        vector = pool(reader.model(inputs_embeds=embeddings.to(reader.hardware.dtype))[0]).cpu()
        outputs = network.from_pooled(network.project(vector).maximum(peak), (total + vector) / size)
        return _own_fold(outputs, fold)[:, head].to(embeddings.device)

    tally = Tally()
    if clauses.empty:
        return tally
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
            tally.add(texts[index], encodings[index], attribution, float(delta), clauses["total"].iloc[index])
    return tally


def _rest(network: FrozenNetwork, sample: Sample, bags: Bags, unit: int, slot: int) -> tuple[Tensor, ...]:
    """The pooled remainder of a bag without one clause, with the bag's size and fold."""
    _, vectors = _bag(bags, unit)
    others = torch.arange(len(vectors)) != slot
    peak = network.project(vectors).masked_fill(~others[:, None], -torch.inf).amax(0)
    return peak, vectors[others].sum(0), torch.tensor([len(vectors)]), torch.tensor(sample.fold[unit])
