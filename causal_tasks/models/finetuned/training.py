"""Tuning the `finetuned` model under the paper's loss, fold by fold."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np
import torch
from torch import nn

from causal_tasks.errors import InputError
from causal_tasks.models.data import Fold, Sample
from causal_tasks.models.finetuned.network import TunedNetwork
from causal_tasks.models.heads import losses

CURVES = ("validation_loss", "outcome_loss", "propensity_loss")
STOPPING_SHARE = 0.1
PATIENCE = 2
WARM_UP = 0.1
HEAD_LEARNING_RATE = 1e-3
WEIGHT_DECAY = 0.01
MAX_GRADIENT_NORM = 1.0


@dataclass(frozen=True)
class Recipe:
    """The study's `tuning` settings, with its alpha and seed."""

    max_tokens: int
    epochs: int
    learning_rate: float
    batch_size: int
    dropout: bool
    alpha: float
    seed: int
    layers: int | Literal["all"] = "all"


def tune_fold(
    sample: Sample, fold: int, folder: Path, recipe: Recipe, progress: Callable[[float], object] | None = None
) -> Fold:
    """Tune the encoder in `folder` without this fold's units, and score them with its best epoch.

    `progress` is told each step's share of the longest possible run.
    """
    assert sample.bags is not None
    random = np.random.default_rng([recipe.seed, fold])
    learn, stop = split_for_stopping(sample, fold, random)
    with torch.random.fork_rng(devices=[torch.cuda.current_device()] if torch.cuda.is_available() else []):
        # Every fold starts from the same heads, so that their predictions share a scale.
        torch.manual_seed(recipe.seed)
        network = TunedNetwork(folder, recipe.max_tokens)
        sequences = network.packer.sequences(sample.bags)
        curves, checkpoint = Trainer(network, sequences, sample, learn, recipe).fit(stop, random, progress)
    outputs = network.predict(sequences, np.flatnonzero(sample.fold == fold)) * network.scale + network.level
    return Fold(outputs.cpu().double().numpy(), curves, checkpoint)


def split_for_stopping(
    sample: Sample, fold: int, random: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """The other folds' units: those to learn from, and whole clusters set aside to choose the epoch."""
    others = np.flatnonzero(sample.fold != fold)
    cluster = sample.units["cluster"].to_numpy()[others]
    distinct = random.permutation(np.unique(cluster))
    aside = np.isin(cluster, distinct[: math.ceil(STOPPING_SHARE * len(distinct))])
    return others[~aside], others[aside]


def weight_groups(encoder: nn.Module, heads: nn.Module, learning_rate: float) -> list[dict[str, Any]]:
    """The weights that are tuned, for an optimiser. The encoder's biases and norms do not decay."""
    weights = [weight for weight in encoder.parameters() if weight.requires_grad]
    return [
        {"params": [weight for weight in weights if weight.ndim > 1]},
        {"params": [weight for weight in weights if weight.ndim <= 1], "weight_decay": 0.0},
        {"params": list(heads.parameters()), "lr": max(HEAD_LEARNING_RATE, learning_rate)},
    ]


class Trainer:
    """AdamW with a linear warm-up and decay, over batches of about one length."""

    def __init__(
        self,
        network: TunedNetwork,
        sequences: list[np.ndarray],
        sample: Sample,
        learn: np.ndarray,
        recipe: Recipe,
    ) -> None:
        self.network, self.sequences, self.learn, self.recipe = network, sequences, learn, recipe
        device = network.hardware.device
        level, scale = sample.outcome[learn].mean(), sample.outcome[learn].std() or 1.0
        network.level[1:], network.scale[1:] = level, scale
        self.treatment, self.outcome = (
            torch.tensor(values, dtype=torch.float32, device=device)
            for values in (sample.treatment, (sample.outcome - level) / scale)
        )
        network.heads.start_from(
            self.treatment[learn], self.outcome[learn], torch.ones(1, len(learn), device=device)
        )
        if recipe.layers != "all":
            network.tune_only_top(recipe.layers)
        table = network.encoder.get_input_embeddings()
        if network.on_cpu and table.weight.requires_grad:
            # A batch touches few rows of the word table, and a new dense gradient each step is slow to map.
            table.sparse, table.weight.grad = True, torch.zeros_like(table.weight)
        groups = weight_groups(network.encoder, network.heads, recipe.learning_rate)
        self.weights = [weight for group in groups for weight in group["params"]]
        self.optimiser = torch.optim.AdamW(
            groups, recipe.learning_rate, weight_decay=WEIGHT_DECAY, fused=True
        )
        self.batches = math.ceil(len(learn) / recipe.batch_size)
        self.steps = steps = self.batches * recipe.epochs
        self.schedule = torch.optim.lr_scheduler.LambdaLR(
            self.optimiser, lambda step: min((step + 1) / (WARM_UP * steps), 1 - step / steps)
        )
        # Small gradients vanish in fp16 unless they are scaled up. bf16 has the range of fp32.
        self.scaler = torch.amp.GradScaler(device.type, enabled=network.hardware.dtype == torch.float16)

    def fit(
        self, stop: np.ndarray, random: np.random.Generator, progress: Callable[[float], object] | None = None
    ) -> tuple[dict[str, list[float]], dict[str, np.ndarray]]:
        """Train, and restore the best epoch. Returns the losses on `stop`, and that epoch's checkpoint."""
        history: list[list[float]] = []
        for epoch in range(self.recipe.epochs):
            self._run_epoch(random, progress)
            history.append(self._losses_on(stop))
            waited = epoch - int(np.argmin([row[0] for row in history]))
            if waited == 0:
                checkpoint = self.network.checkpoint()
            elif waited >= PATIENCE:
                break
        self.network.restore(checkpoint)
        return dict(zip(CURVES, np.transpose(history).tolist(), strict=True)), checkpoint

    def _run_epoch(self, random: np.random.Generator, progress: Callable[[float], object] | None) -> None:
        self.network.train(self.recipe.dropout)
        lengths = np.array([len(self.sequences[unit]) for unit in self.learn])
        order = self.learn[np.argsort(lengths * random.uniform(0.9, 1.1, len(lengths)))]
        batches = np.array_split(order, self.batches)
        for number in random.permutation(self.batches):
            self._step(batches[number])
            if progress:
                progress(1 / self.steps)

    def _step(self, units: np.ndarray) -> None:
        for part, outputs in self.network.parts(self.sequences, units):
            error, entropy = losses(outputs, self.treatment[part], self.outcome[part])
            self.scaler.scale((error + self.recipe.alpha * entropy).sum() / len(units)).backward()
        self.scaler.unscale_(self.optimiser)
        nn.utils.clip_grad_norm_(self.weights, MAX_GRADIENT_NORM)
        self.scaler.step(self.optimiser)
        self.scaler.update()
        self.schedule.step()
        # Zeroing the gradients is quicker on a CPU, and dropping them is quicker on a GPU.
        self.optimiser.zero_grad(set_to_none=not self.network.on_cpu)

    def _losses_on(self, units: np.ndarray) -> list[float]:
        """One value for each of `CURVES`."""
        outputs = self.network.predict(self.sequences, units)
        error, entropy = (
            float(part.mean()) for part in losses(outputs, self.treatment[units], self.outcome[units])
        )
        if not math.isfinite(error + entropy):
            raise InputError(
                f"Tuning diverged at a learning rate of {self.recipe.learning_rate:g}. "
                "Lower tuning.learning_rate."
            )
        return [error + self.recipe.alpha * entropy, error, entropy]
