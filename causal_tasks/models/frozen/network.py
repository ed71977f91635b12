"""The `frozen` CausalBERT: the paper's heads and loss over cached sentence vectors.

All folds train in one pass over the data. Each has its own weights, and a mask keeps it from learning
from its own units.
"""

import copy
from collections.abc import Iterator
from itertools import islice
from threading import Lock

import numpy as np
import torch
from torch import Tensor, nn
from torch.optim.swa_utils import get_ema_multi_avg_fn

from causal_tasks.models.data import FOLDS, Bags, FirstStage, Sample, Scores
from causal_tasks.models.heads import Heads, losses
from causal_tasks.text.pretrained import hardware, one_thread

MAX_WIDTH = 16
MEAN_WIDTH = 16
MAX_ROUNDS = 40
PATIENCE = 2
LEAST_GAIN = 0.003
LEARNING_RATE = 3e-3
WEIGHT_DECAY = 1.0
AVERAGING = 0.9
STEPS_PER_ROUND = 40
MAX_BATCH = 512
# The held-out loss is watched on at least this much of the sample.
WATCHED_CLAUSES = 40_000
WATCHED_UNITS = 2_500
MAX_BATCH_CLAUSES = 4_096
MAX_BAG = 4_096
_ROW_MULTIPLE = 128
# All threads share one generator of random numbers.
_SEEDING = Lock()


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

    def _linear(self, vectors: Tensor, weights: Tensor) -> Tensor:
        weight = weights.flatten(1) / self.spread
        bias = -self.centre @ weight
        rows = vectors.reshape(-1, len(weight))
        if rows.dtype == torch.bfloat16:
            # In this precision a CPU compiles a kernel for each new shape, and keeps it.
            rows = nn.functional.pad(rows, (0, 0, 0, -len(rows) % _ROW_MULTIPLE))
        projected = nn.functional.linear(rows, weight.T.to(rows.dtype), bias.to(rows.dtype))
        return projected[: vectors.shape[:-1].numel()].view(*vectors.shape[:-1], FOLDS, weights.shape[-1])

    def project(self, vectors: Tensor) -> Tensor:
        """(..., width) to (..., folds, MAX_WIDTH), in the vectors' precision."""
        return self._linear(vectors, self.for_max)

    def project_mean(self, vectors: Tensor) -> Tensor:
        """(..., width) to (..., folds, MEAN_WIDTH)."""
        return self._linear(vectors, self.for_mean)

    def features(self, peak: Tensor, mean: Tensor) -> Tensor:
        """What the heads read, (folds, units, features), from bags' greatest projections and mean vectors."""
        return torch.cat([peak, self.project_mean(mean)], dim=-1).float().transpose(0, 1)

    def forward(self, vectors: Tensor, mean: Tensor, filled: Tensor) -> Tensor:
        """The features. `vectors` is (units, slots, width), and short bags repeat to fill the slots."""
        return self.features(self.project(vectors).amax(1) * filled[:, None, None], mean)


class _Feed:
    """Batches of bags of about one size, on the device."""

    def __init__(self, bags: Bags, random: np.random.Generator) -> None:
        assert bags.vectors is not None
        machine = hardware()
        dtype = torch.float32 if machine.dtype == torch.float16 else machine.dtype
        self.device = machine.device
        self.vectors, self.means = (
            torch.from_numpy(values).to(self.device, dtype) for values in (bags.vectors, bags.mean_vectors)
        )
        self.bags, self.random = bags, random
        self.size = int(np.clip(len(bags.sizes) // STEPS_PER_ROUND, 32, MAX_BATCH))

    def groups(self, units: np.ndarray, shuffle: bool) -> list[np.ndarray]:
        sizes = np.clip(self.bags.sizes, 1, MAX_BAG)
        jitter = self.random.uniform(0.8, 1.25, len(units)) if shuffle else 1
        order = units[np.argsort(-sizes[units] * jitter, kind="stable")]
        groups, start = [], 0
        while start < len(order):
            count = min(self.size * (1 if shuffle else 4), MAX_BATCH_CLAUSES // sizes[order[start]])
            groups.append(order[start : start + count])
            start += count
        return [groups[number] for number in self.random.permutation(len(groups))] if shuffle else groups

    def rounds(self) -> Iterator[list[np.ndarray]]:
        """A round is one pass over a small sample, and a part of a pass over a large one."""
        while True:
            groups = self.groups(np.arange(len(self.bags.sizes)), shuffle=True)
            parts = max(1, len(groups) // STEPS_PER_ROUND)
            yield from (groups[part::parts] for part in range(parts))

    def inputs(self, units: np.ndarray) -> tuple[Tensor, Tensor, Tensor]:
        sizes = self.bags.sizes[units]
        slots = np.arange(np.clip(sizes.max(), 1, MAX_BAG)) % np.maximum(sizes, 1)[:, None]
        rows = self.bags.rows.take(self.bags.offsets[units, None] + slots, mode="clip")
        vectors = self.vectors.index_select(0, torch.from_numpy(rows.ravel()).to(self.device))
        means = self.means.index_select(0, torch.from_numpy(units).to(self.device))
        filled = torch.from_numpy(sizes > 0).to(self.device)
        return vectors.unflatten(0, rows.shape), means, filled


def fit_frozen(sample: Sample, alpha: float, seed: int) -> FirstStage:
    """Train until the held-out loss, pooled over folds, stops falling, and keep the best weights.

    The number of steps that this takes hardly grows with the sample.
    """
    with one_thread():
        return _fit(sample, alpha, seed)


def _fit(sample: Sample, alpha: float, seed: int) -> FirstStage:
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
    network.level[1:], network.scale[1:], network.blank = (
        level,
        scale,
        torch.from_numpy(sample.bags.mean_vectors.mean(0)).to(feed.device),
    )
    network.heads.start_from(treatment, outcome, learns)
    averaged = copy.deepcopy(network).requires_grad_(False)
    optimiser = torch.optim.AdamW(network.parameters(), LEARNING_RATE, weight_decay=WEIGHT_DECAY, fused=True)
    slow, fast = ([weight.data for weight in each.parameters()] for each in (averaged, network))
    follow = get_ema_multi_avg_fn(AVERAGING)
    curves: dict[str, list[float]] = {"validation_loss": [], "outcome_loss": [], "propensity_loss": []}
    everyone = np.arange(len(fold))
    watched = everyone[:: max(1, min(len(fold) // WATCHED_UNITS, len(feed.bags.rows) // WATCHED_CLAUSES))]
    for number, groups in enumerate(islice(feed.rounds(), MAX_ROUNDS)):
        for group in groups:
            units = torch.from_numpy(group).to(feed.device)
            outputs = network.heads.on_own_arm(network(*feed.inputs(group)), treatment[units])
            error, entropy = losses(outputs, treatment[units], outcome[units])
            optimiser.zero_grad()
            (((error + alpha * entropy) * learns[:, units]).sum() / feed.size).backward()
            optimiser.step()
            follow(slow, fast, number)
        outputs = _out_of_fold(averaged, feed, fold, watched)
        error, entropy = (part.mean() for part in losses(outputs, treatment[watched], outcome[watched]))
        for curve, value in zip(curves.values(), (error + alpha * entropy, error, entropy), strict=True):
            curve.append(float(value))
        loss = curves["validation_loss"]
        if np.argmin(loss) == number:
            kept = copy.deepcopy(averaged)
        if number >= PATIENCE and min(loss[-PATIENCE:]) > (1 - LEAST_GAIN) * min(loss[:-PATIENCE]):
            break
    best = _out_of_fold(kept, feed, fold, everyone).double().cpu().numpy()
    scores = Scores(best[:, 0], *(best[:, 1:] * scale + level).T)
    return FirstStage(
        scores, {name: value.cpu().numpy() for name, value in kept.state_dict().items()}, curves
    )


@torch.no_grad()
def score_frozen(weights: dict[str, np.ndarray], bags: Bags) -> np.ndarray:
    """(folds, units, 3) from stored weights: the logit, and the outcome if untreated and if treated."""
    assert bags.vectors is not None
    network = restored(weights)
    projected = network.project(torch.tensor(bags.vectors, dtype=torch.float32)).numpy()
    peak = torch.from_numpy(bags.reduce(np.maximum, projected[bags.rows]))
    mean = torch.from_numpy(np.where(bags.sizes[:, None] > 0, bags.mean_vectors, weights["blank"]))
    return (
        (network.heads(network.features(peak.float(), mean)) * network.scale + network.level).double().numpy()
    )


def restored(weights: dict[str, np.ndarray]) -> FrozenNetwork:
    network = _seeded(len(weights["centre"]), 0).requires_grad_(False)
    network.load_state_dict({name: torch.tensor(value) for name, value in weights.items()})
    return network


def _seeded(width: int, seed: int) -> FrozenNetwork:
    with _SEEDING, torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        return FrozenNetwork(width)


def _start(feed: _Feed, seed: int) -> FrozenNetwork:
    network = _seeded(feed.vectors.shape[1], seed).to(feed.device)
    rows = feed.bags.rows[:: max(1, len(feed.bags.rows) // 5_000)]
    some = feed.vectors[torch.from_numpy(rows).to(feed.device)].float()
    network.centre = some.mean(0)
    # All dimensions share one spread, because a constant dimension's own would be zero.
    network.spread = (some - network.centre).square().mean().sqrt().clamp(min=1e-3)
    return network


@torch.no_grad()
def _out_of_fold(network: FrozenNetwork, feed: _Feed, fold: Tensor, units: np.ndarray) -> Tensor:
    outputs = torch.empty(len(fold), 3, device=feed.device)
    for group in feed.groups(units, shuffle=False):
        features = network(*feed.inputs(group))[fold[group], torch.arange(len(group))]
        outputs[group] = network.heads.in_own_fold(features, fold[group])
    return outputs[units]
