"""Attribution for the `finetuned` model. Each unit is explained by the fold that left it out.

Following one unit down to its words costs about 35 forward passes a head, so each head explains only a
few: those whose predictions are in the highest or the lowest quarter of their fold.
"""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np
from torch import Tensor, nn

from causal_tasks.models.attribution import WordWeights, attribute_tokens
from causal_tasks.models.data import HEADS, Fold, Sample
from causal_tasks.models.finetuned.attention import compare_attention, word_attention
from causal_tasks.models.finetuned.network import TunedNetwork
from causal_tasks.models.finetuned.packing import Passage
from causal_tasks.models.interface import Fitted
from causal_tasks.models.terms import explanation
from causal_tasks.results.effect import Explanation
from causal_tasks.text.pretrained import locate

EXPLAINED_SHARE = 0.01
EXPLAINED_RANGE = (3, 40)
ATTENDED_UNITS = 500


def explain(fitted: Fitted) -> Explanation:
    tuning = fitted.study.tuning
    return explain_finetuned(fitted.sample(), locate(tuning.base)[0], tuning.max_tokens, fitted.fold)


def explain_finetuned(
    sample: Sample, folder: Path, max_tokens: int, tuned: Callable[[int], Fold]
) -> Explanation:
    """`folder` holds the encoder before tuning. `tuned` loads a fold; only one is held at a time."""
    bags = sample.bags
    assert bags is not None
    network = _for_reading(folder, max_tokens)
    attended = np.random.default_rng(0).permutation(np.flatnonzero(bags.sizes))[:ATTENDED_UNITS]
    passages = dict(zip(attended, network.packer.passages(bags, attended), strict=True))
    before = {unit: word_attention(network, passage) for unit, passage in passages.items()}
    by_head, seen = {head: WordWeights() for head in HEADS}, []
    for fold in np.unique(sample.fold).tolist():
        outputs = _restore(network, tuned(fold))
        for unit in attended[sample.fold[attended] == fold]:
            seen.append((passages[unit].words, before[unit], word_attention(network, passages[unit])))
        held = np.flatnonzero(sample.fold == fold)
        filled = bags.sizes[held] > 0
        for number, summed in enumerate(by_head.values()):
            for passage in network.packer.passages(bags, held[filled][_outer(outputs[filled, number])]):
                _attribute(network, passage, number, summed)
    found = explanation(
        {head: summed.series for head, summed in by_head.items()},
        {head: summed.relative_error for head, summed in by_head.items()},
    )
    return replace(found, attention=compare_attention(seen))


def _for_reading(folder: Path, max_tokens: int) -> TunedNetwork:
    network = TunedNetwork(folder, max_tokens).eval().requires_grad_(False)
    # Fused attention never forms its weights.
    network.encoder.set_attn_implementation("eager")
    # Mixed precision would make these same copies on every call.
    for module in network.encoder.modules():
        if isinstance(module, nn.Linear):
            module.to(network.hardware.dtype)
    return network


def _restore(network: TunedNetwork, fold: Fold) -> np.ndarray:
    network.restore(fold.checkpoint)
    return fold.outputs


def _outer(predictions: np.ndarray) -> np.ndarray:
    """Positions spread evenly over the lowest and the highest quarter."""
    order = np.argsort(predictions, kind="stable")
    count = min(len(order), int(np.clip(EXPLAINED_SHARE * len(order), *EXPLAINED_RANGE)))
    ranks = (np.arange(count) + 0.5) * len(order) // (4 * max(count, 1))
    return np.union1d(order[ranks.astype(int)], order[::-1][ranks.astype(int)])


def _attribute(network: TunedNetwork, passage: Passage, head: int, summed: WordWeights) -> None:
    def forward(embeddings: Tensor) -> Tensor:
        return network(inputs_embeds=embeddings)[:, head]

    attributions, deltas = attribute_tokens(forward, network.encoder, network.packer.padding, [passage])
    words = [None if word is None else passage.words[word] for word in passage.word_ids]
    summed.add_words(words, attributions[0], float(deltas[0]))
