"""The `frozen` CausalBERT: the paper's heads and loss over cached sentence vectors.

All folds train in one pass over the data. Each has its own weights, and a mask keeps it from learning
from its own units.
"""

import copy
from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor, nn

from causal_tasks.models.data import FOLDS, Bags, FirstStage, Sample, Scores
from causal_tasks.models.heads import Heads, losses
from causal_tasks.text.pretrained import hardware

MAX_WIDTH = 16
MEAN_WIDTH = 16
MAX_ROUNDS = 40
PATIENCE = 2
LEARNING_RATE = 3e-3
WEIGHT_DECAY = 1.0
AVERAGING = 0.9
STEPS_PER_EPOCH = 40
MAX_BATCH_CLAUSES = 16_384
MAX_BAG = 4_096


class FrozenNetwork(nn.Module):
    """Projects each vector, pools a bag by maximum and by mean, and feeds the heads.

    Outcomes are in SDs, and `level` and `scale` undo that. `blank` is the mean vector of an empty bag.
    """

    centre: Tensor
    spread: Tensor
    blank: Tensor
    level: Tensor
    scale: Tensor

    def __init__(self, width: int) -> None:
        super().__init__()
        self.for_max = nn.Parameter((torch.randn(width, 1, MAX_WIDTH) * 0.3 / width**0.5).repeat(1, FOLDS, 1))
        self.for_mean = nn.Parameter(
            (torch.randn(width, 1, MEAN_WIDTH) * 0.3 / width**0.5).repeat(1, FOLDS, 1)
        )
        self.heads = Heads(FOLDS, MAX_WIDTH + MEAN_WIDTH)
        self.register_buffer("centre", torch.zeros(width))
        self.register_buffer("spread", torch.ones(()))
        self.register_buffer("blank", torch.zeros(width))
        self.register_buffer("level", torch.zeros(3))
        self.register_buffer("scale", torch.ones(3))

    def project(self, vectors: Tensor) -> Tensor:
        """(..., width) to (..., folds * MAX_WIDTH), in the vectors' precision."""
        weight = self.for_max.flatten(1) / self.spread
        return nn.functional.linear(
            vectors, weight.T.to(vectors.dtype), (-self.centre @ weight).to(vectors.dtype)
        )

    def from_pooled(self, peak: Tensor, mean: Tensor) -> Tensor:
        """The heads' outputs, (folds, units, 3), from each bag's greatest projections and mean vector."""
        average = (mean - self.centre) / self.spread @ self.for_mean.flatten(1)
        features = [part.unflatten(1, (FOLDS, -1)) for part in (peak.float(), average)]
        return self.heads(torch.cat(features, dim=-1).transpose(0, 1))

    def forward(self, vectors: Tensor, mean: Tensor, filled: Tensor) -> Tensor:
        """`vectors` is (units, slots, width), where short bags repeat their clauses to fill the slots."""
        return self.from_pooled(self.project(vectors).amax(1) * filled[:, None], mean)


class _Feed:
    """Batches of bags of about one size, on the device."""

    def __init__(self, bags: Bags, random: np.random.Generator) -> None:
        assert bags.vectors is not None
        machine = hardware()
        dtype = torch.float32 if machine.dtype == torch.float16 else machine.dtype
        self.device = machine.device
        self.vectors = torch.from_numpy(bags.vectors).to(self.device, dtype)
        self.means = torch.from_numpy(bags.mean_vectors).to(self.device)
        self.bags, self.random = bags, random
        self.size = int(np.clip(len(bags.sizes) // STEPS_PER_EPOCH, 32, 512))

    def batches(self, shuffle: bool) -> Iterator[tuple[Tensor, tuple[Tensor, Tensor, Tensor]]]:
        sizes = np.clip(self.bags.sizes, 1, MAX_BAG)
        jitter = self.random.uniform(0.8, 1.25, len(sizes)) if shuffle else 1
        order = np.argsort(-sizes * jitter, kind="stable")
        groups, start = [], 0
        while start < len(order):
            count = min(self.size * (1 if shuffle else 4), MAX_BATCH_CLAUSES // sizes[order[start]])
            groups.append(order[start : start + count])
            start += count
        for number in self.random.permutation(len(groups)) if shuffle else range(len(groups)):
            yield torch.from_numpy(groups[number]).to(self.device), self._inputs(groups[number])

    def _inputs(self, units: np.ndarray) -> tuple[Tensor, Tensor, Tensor]:
        sizes = self.bags.sizes[units]
        slots = np.arange(np.clip(sizes.max(), 1, MAX_BAG)) % np.maximum(sizes, 1)[:, None]
        rows = self.bags.rows.take(self.bags.offsets[units, None] + slots, mode="clip")
        vectors = self.vectors.index_select(0, torch.from_numpy(rows.ravel()).to(self.device))
        filled = torch.from_numpy(sizes > 0).to(self.device)
        return vectors.unflatten(0, rows.shape), self.means[units], filled


def fit_frozen(sample: Sample, alpha: float, seed: int) -> FirstStage:
    """Train until the held-out loss, pooled over folds, stops falling, and keep the best weights."""
    assert sample.bags is not None
    feed = _Feed(sample.bags, np.random.default_rng(seed))
    level, scale = sample.outcome.mean(), sample.outcome.std() or 1.0
    treatment, outcome = (
        torch.tensor(values, dtype=torch.float32, device=feed.device)
        for values in (sample.treatment, (sample.outcome - level) / scale)
    )
    fold = torch.tensor(sample.fold, device=feed.device)
    learns = (torch.arange(FOLDS, device=feed.device)[:, None] != fold).float()

    network = _start(feed, seed)
    network.level[1:], network.scale[1:], network.blank = level, scale, feed.means.mean(0)
    network.heads.start_from(treatment, outcome, learns)
    averaged = copy.deepcopy(network).requires_grad_(False)
    optimiser = torch.optim.AdamW(network.parameters(), LEARNING_RATE, weight_decay=WEIGHT_DECAY, fused=True)
    curves: dict[str, list[float]] = {"validation_loss": [], "outcome_loss": [], "propensity_loss": []}
    for epoch in range(MAX_ROUNDS):
        for units, inputs in feed.batches(shuffle=True):
            error, entropy = losses(network(*inputs), treatment[units], outcome[units])
            optimiser.zero_grad()
            (((error + alpha * entropy) * learns[:, units]).sum() / feed.size).backward()
            optimiser.step()
            with torch.no_grad():
                for slow, fast in zip(averaged.parameters(), network.parameters(), strict=True):
                    slow.lerp_(fast, 1 - AVERAGING)
        outputs = _out_of_fold(averaged, feed, fold)
        error, entropy = (part.mean() for part in losses(outputs, treatment, outcome))
        for curve, value in zip(curves.values(), (error + alpha * entropy, error, entropy), strict=True):
            curve.append(float(value))
        waited = epoch - int(np.argmin(curves["validation_loss"]))
        if waited == 0:
            best, kept = outputs.double().cpu().numpy(), copy.deepcopy(averaged)
        elif waited >= PATIENCE:
            break
    scores = Scores(best[:, 0], best[:, 2] * scale + level, best[:, 1] * scale + level)
    return FirstStage(
        scores, {name: value.cpu().numpy() for name, value in kept.state_dict().items()}, curves
    )


@torch.no_grad()
def score_frozen(weights: dict[str, np.ndarray], bags: Bags) -> np.ndarray:
    """(folds, units, 3) from stored weights: the logit, and the outcome if untreated and if treated."""
    assert bags.vectors is not None
    network = FrozenNetwork(len(weights["centre"]))
    network.load_state_dict({name: torch.tensor(value) for name, value in weights.items()})
    projected = network.project(torch.tensor(bags.vectors, dtype=torch.float32)).numpy()
    peak = torch.from_numpy(bags.reduce(np.maximum, projected[bags.rows]))
    mean = torch.from_numpy(np.where(bags.sizes[:, None] > 0, bags.mean_vectors, weights["blank"]))
    return (network.from_pooled(peak, mean) * network.scale + network.level).double().numpy()


def _start(feed: _Feed, seed: int) -> FrozenNetwork:
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        network = FrozenNetwork(feed.vectors.shape[1]).to(feed.device)
    rows = feed.bags.rows[:: max(1, len(feed.bags.rows) // 20_000)]
    some = feed.vectors[torch.from_numpy(rows).to(feed.device)].float()
    network.centre = some.mean(0)
    # One spread for all dimensions: some are constant, and their own would be zero.
    network.spread = (some - network.centre).square().mean().sqrt().clamp(min=1e-3)
    return network


@torch.no_grad()
def _out_of_fold(network: FrozenNetwork, feed: _Feed, fold: Tensor) -> Tensor:
    outputs = torch.empty(len(fold), 3, device=feed.device)
    for units, inputs in feed.batches(shuffle=False):
        outputs[units] = network(*inputs)[fold[units], torch.arange(len(units))]
    return outputs
