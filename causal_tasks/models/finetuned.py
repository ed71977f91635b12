"""The `finetuned` CausalBERT: an encoder tuned end to end under the paper's heads and loss, fold by fold."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from causal_tasks.errors import InputError
from causal_tasks.models.data import Sample
from causal_tasks.models.heads import Heads, losses
from causal_tasks.models.packing import Packer
from causal_tasks.text.pretrained import hardware, load

CURVES = ("validation_loss", "outcome_loss", "propensity_loss")
STOPPING_SHARE = 0.1
PATIENCE = 2
WARM_UP = 0.1
HEAD_LEARNING_RATE = 1e-3
WEIGHT_DECAY = 0.01
MAX_GRADIENT_NORM = 1.0
_TOKENS_AT_ONCE = {"cpu": 2_048, "cuda": 16_384}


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


@dataclass(frozen=True)
class TunedFold:
    """`outputs` is (the fold's units, 3): the logit, and the outcome if untreated and if treated.

    `curves` has the losses by epoch on the units that chose the epoch. `checkpoint` gives `outputs`.
    """

    outputs: np.ndarray
    curves: dict[str, list[float]]
    checkpoint: dict[str, np.ndarray]


class TunedNetwork(nn.Module):
    """The heads over an encoder's CLS vector. Outcomes are in SDs; `level` and `scale` undo that."""

    level: Tensor
    scale: Tensor

    def __init__(self, folder: Path, max_tokens: int) -> None:
        super().__init__()
        tokenizer, self.encoder = load(folder, "encode", torch.float32)
        self.packer = Packer(tokenizer, max_tokens)
        positions = getattr(self.encoder.config, "max_position_embeddings", max_tokens)
        if max_tokens > (limit := min(tokenizer.model_max_length, positions)):
            raise InputError(
                f"tuning.max_tokens is {max_tokens}, and the model in tuning.base reads at most {limit}. "
                "Lower it, or name a model for longer text."
            )
        self.heads = Heads(1, self.encoder.config.hidden_size)
        self.register_buffer("level", torch.zeros(3))
        self.register_buffer("scale", torch.ones(3))
        self.hardware = hardware()
        self.to(self.hardware.device)

    def encode(self, **inputs: Any) -> Any:
        device, dtype = self.hardware.device, self.hardware.dtype
        with torch.autocast(device.type, dtype, enabled=dtype != torch.float32):
            return self.encoder(**inputs)

    def forward(self, **inputs: Any) -> Tensor:
        """(units, 3) from the encoder's inputs. The heads always work in full precision."""
        return self.heads(self.encode(**inputs)[0][None, :, 0].float())[0]

    def parts(
        self, sequences: Sequence[np.ndarray], units: np.ndarray
    ) -> Iterator[tuple[np.ndarray, Tensor]]:
        """These units with their outputs, longest first, in parts that are small enough for memory."""
        device = self.hardware.device
        units = units[np.argsort([-len(sequences[unit]) for unit in units], kind="stable")]
        while len(units):
            width = len(sequences[units[0]])
            part, units = np.split(units, [max(1, _TOKENS_AT_ONCE[device.type] // width)])
            real = np.arange(width) < np.array([len(sequences[unit]) for unit in part])[:, None]
            ids = np.full(real.shape, self.packer.padding)
            ids[real] = np.concatenate([sequences[unit] for unit in part])
            inputs = {"input_ids": ids, "attention_mask": real.astype(int)}
            yield part, self(**{name: torch.from_numpy(value).to(device) for name, value in inputs.items()})

    @torch.no_grad()
    def predict(self, sequences: Sequence[np.ndarray], units: np.ndarray) -> Tensor:
        outputs = torch.empty(len(sequences), 3, device=self.hardware.device)
        for part, own in self.eval().parts(sequences, units):
            outputs[part] = own
        return outputs[units]

    def checkpoint(self) -> dict[str, np.ndarray]:
        """A copy of the weights, with the encoder's matrices in half precision to halve the file."""
        return {
            name: value.to(
                "cpu", torch.float16 if name.startswith("encoder.") and value.ndim == 2 else None, copy=True
            ).numpy()
            for name, value in self.state_dict().items()
        }

    def restore(self, checkpoint: dict[str, np.ndarray]) -> None:
        self.load_state_dict({name: torch.from_numpy(value) for name, value in checkpoint.items()})


def tune_fold(
    sample: Sample, fold: int, folder: Path, recipe: Recipe, progress: Callable[[float], object] | None = None
) -> TunedFold:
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
        trainer = _Trainer(network, sequences, sample, learn, recipe)
        history: list[list[float]] = []
        for epoch in range(recipe.epochs):
            trainer.run_epoch(random, progress)
            history.append(trainer.losses_on(stop))
            waited = epoch - int(np.argmin([row[0] for row in history]))
            if waited == 0:
                checkpoint = network.checkpoint()
            elif waited >= PATIENCE:
                break
    network.restore(checkpoint)
    outputs = network.predict(sequences, np.flatnonzero(sample.fold == fold)) * network.scale + network.level
    curves = dict(zip(CURVES, np.transpose(history).tolist(), strict=True))
    return TunedFold(outputs.cpu().double().numpy(), curves, checkpoint)


def split_for_stopping(
    sample: Sample, fold: int, random: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """The other folds' units: those to learn from, and whole clusters set aside to choose the epoch."""
    others = np.flatnonzero(sample.fold != fold)
    cluster = sample.units["cluster"].to_numpy()[others]
    distinct = random.permutation(np.unique(cluster))
    aside = np.isin(cluster, distinct[: math.ceil(STOPPING_SHARE * len(distinct))])
    return others[~aside], others[aside]


class _Trainer:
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
        if device.type == "cpu":
            # A batch touches few rows of the word table, and a new dense gradient each step is slow to map.
            table = network.encoder.get_input_embeddings()
            table.sparse, table.weight.grad = True, torch.zeros_like(table.weight)
        weights = list(network.encoder.parameters())
        groups: list[dict[str, Any]] = [
            {"params": [weight for weight in weights if weight.ndim > 1]},
            {"params": [weight for weight in weights if weight.ndim <= 1], "weight_decay": 0.0},
            {"params": network.heads.parameters(), "lr": max(HEAD_LEARNING_RATE, recipe.learning_rate)},
        ]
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

    def run_epoch(self, random: np.random.Generator, progress: Callable[[float], object] | None) -> None:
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
        nn.utils.clip_grad_norm_(self.network.parameters(), MAX_GRADIENT_NORM)
        self.scaler.step(self.optimiser)
        self.scaler.update()
        self.schedule.step()
        self.optimiser.zero_grad(set_to_none=False)

    def losses_on(self, units: np.ndarray) -> list[float]:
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
