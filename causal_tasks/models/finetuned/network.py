"""The `finetuned` CausalBERT: the paper's heads over a pretrained encoder's CLS vector."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.attention import sdpa_kernel

from causal_tasks.errors import InputError
from causal_tasks.models.finetuned.packing import Packer
from causal_tasks.models.heads import Heads
from causal_tasks.text.pretrained import KERNELS, hardware, load

_TOKENS_AT_ONCE = {"cpu": 1_024, "cuda": 16_384}
# For each type of model, these are a layer's first modules after attention, where tokens stop interacting.
_AFTER_ATTENTION = {
    "distilbert": ["attention.out_lin", "sa_layer_norm"],
    **{kind: ["attention.output"] for kind in ("bert", "roberta", "xlm-roberta")},
}


class TunedNetwork(nn.Module):
    """The heads over an encoder's CLS vector. Outcomes are in SDs; `level` and `scale` undo that."""

    level: Tensor
    scale: Tensor

    def __init__(self, folder: Path, max_tokens: int) -> None:
        super().__init__()
        self.hardware = hardware()
        self.on_cpu = self.hardware.device.type == "cpu"
        # In half precision, a CPU's fused attention takes about twice as long as plain matrix products.
        plain = self.on_cpu and self.hardware.dtype != torch.float32
        options = {"attn_implementation": "eager"} if plain else {}
        tokenizer, self.encoder = load(folder, "encode", torch.float32, **options)
        _finish_only_cls(self.encoder)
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
        self.to(self.hardware.device)

    def tune_only_top(self, layers: int) -> None:
        """Hold the embeddings and the lower layers fixed. An encoder with no lower layers is tuned whole."""
        if layers < len(stack := _layers_of(self.encoder)):
            self.encoder.requires_grad_(False)
            stack[-layers:].requires_grad_(True)

    def encode(self, **inputs: Any) -> Any:
        """The encoder's output. Its last hidden state may hold CLS alone."""
        device, dtype = self.hardware.device, self.hardware.dtype
        with torch.autocast(device.type, dtype, enabled=dtype != torch.float32), sdpa_kernel(KERNELS):
            return self.encoder(**inputs)

    def forward(self, **inputs: Any) -> Tensor:
        """(units, 3) from the encoder's inputs. The heads always work in full precision."""
        return self.heads(self.encode(**inputs)[0][None, :, 0].float())[0]

    def send(self, values: np.ndarray) -> Tensor:
        """Copy to the device, without waiting for the work that is queued there."""
        tensor = torch.from_numpy(values)
        return tensor if self.on_cpu else tensor.pin_memory().to(self.hardware.device, non_blocking=True)

    def parts(self, sequences: Sequence[np.ndarray], units: np.ndarray) -> Iterator[tuple[Tensor, Tensor]]:
        """These units with their outputs, longest first, in parts that are small enough for memory."""
        units = units[np.argsort([-len(sequences[unit]) for unit in units], kind="stable")]
        while len(units):
            width = len(sequences[units[0]])
            part, units = np.split(units, [max(1, _TOKENS_AT_ONCE[self.hardware.device.type] // width)])
            real = np.arange(width) < np.array([len(sequences[unit]) for unit in part])[:, None]
            ids = np.full(real.shape, self.packer.padding)
            ids[real] = np.concatenate([sequences[unit] for unit in part])
            # Given a mask, transformers waits for a GPU to say whether it hides anything.
            mask = None if real.all() else self.send(real.astype(int))
            yield self.send(part), self(input_ids=self.send(ids), attention_mask=mask)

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


def _layers_of(encoder: Any) -> nn.ModuleList:
    return next(
        (module for module in encoder.modules() if isinstance(module, nn.ModuleList)), nn.ModuleList()
    )


def _finish_only_cls(encoder: Any) -> None:
    """The heads read only CLS, so the last layer drops the other tokens once CLS has attended to them."""
    for name in _AFTER_ATTENTION.get(encoder.config.model_type, []):
        module = _layers_of(encoder)[-1].get_submodule(name)
        module.register_forward_pre_hook(lambda _, inputs: tuple(states[:, :1] for states in inputs))
