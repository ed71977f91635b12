"""The attention kernels that suit texts of many different lengths."""

from typing import Any

from torch import Tensor
from torch.nn.attention import SDPBackend

# All but cuDNN's, which builds a plan for each new length of text.
KERNELS = [SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]
# Models whose attention is the plain kind, with no position bias and no window.
_PLAIN = ("bert", "distilbert", "roberta", "xlm-roberta")
_NAME = "whystars_unpadded"
_VECTOR_WIDTH = 32


def for_clauses(model_type: str | None) -> str:
    """The name to give transformers for unpadded clauses on a CPU, where plain products beat fused ones."""
    from transformers import AttentionInterface

    AttentionInterface.register(_NAME, _attend)
    return _NAME if model_type in _PLAIN else "eager"


def _attend(
    module: Any, query: Tensor, key: Tensor, value: Tensor, mask: None, scaling: float, **_: Any
) -> tuple[Tensor, None]:
    scores = query @ key.transpose(2, 3) * scaling
    if scores.shape[-1] < _VECTOR_WIDTH:
        # A softmax along rows this short would take one number at a time.
        weights = scores.movedim(-1, 0).contiguous().softmax(0).movedim(0, -1)
    else:
        weights = scores.softmax(-1)
    return (weights @ value).transpose(1, 2).contiguous(), None
