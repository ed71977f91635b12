"""CausalBERT's heads and loss (Li, Culotta and Mattei 2026), for several folds side by side."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

HIDDEN_WIDTH = 200


class FoldLinear(nn.Module):
    """An independent linear layer for each fold: (folds, units, inputs) to (folds, units, outputs).

    Folds start from the same weights, so that their out-of-fold predictions share a scale.
    """

    def __init__(self, folds: int, inputs: int, outputs: int, spread: float = 1.0) -> None:
        super().__init__()
        start = torch.randn(inputs, outputs) * spread / math.sqrt(inputs)
        self.weight = nn.Parameter(start.repeat(folds, 1, 1))
        self.bias = nn.Parameter(torch.zeros(folds, 1, outputs))

    def forward(self, features: Tensor) -> Tensor:
        if self.weight.shape[-1] == 1:  # As a matrix product, one output takes twice as long.
            return (features * self.weight.transpose(1, 2)).sum(-1, keepdim=True) + self.bias
        return torch.baddbmm(self.bias, features, self.weight)


class Heads(nn.Module):
    """A linear propensity head and two outcome heads: (folds, units, width) to (folds, units, 3).

    The last axis is the propensity's logit, then the outcome if untreated and if treated. Both arms
    start alike and the logit at zero, so that swapping the arms mirrors the whole fit.
    """

    def __init__(self, folds: int, width: int) -> None:
        super().__init__()
        self.propensity = FoldLinear(folds, width, 1, spread=0)
        self.untreated, self.treated = (
            nn.Sequential(
                FoldLinear(folds, width, HIDDEN_WIDTH),
                nn.ReLU(),
                FoldLinear(folds, HIDDEN_WIDTH, 1, spread=0.1),
            )
            for _ in range(2)
        )
        self.treated.load_state_dict(self.untreated.state_dict())
        self.register_buffer("base", torch.zeros(folds, 1, 3))

    def start_from(self, treatment: Tensor, outcome: Tensor, learns: Tensor) -> None:
        """Begin at each fold's base rates. `learns` is (folds, units), true where the fold may look."""
        arms = torch.stack([learns * (1 - treatment), learns * treatment], dim=-1)
        counts = arms.sum(1) + 0.5
        means = (arms * outcome[:, None]).sum(1) / counts
        odds = counts[:, 1:].log() - counts[:, :1].log()
        self.base = torch.cat([odds, means], dim=1)[:, None]

    def on_own_arm(self, features: Tensor, treatment: Tensor) -> Tensor:
        """As `forward` at half the cost, for the loss, which never reads a unit's other arm."""
        outcome = features.new_zeros(*features.shape[:2], 1)
        for head, arm in ((self.untreated, 0), (self.treated, 1)):
            own = torch.nonzero(treatment == arm)[:, 0]
            outcome = outcome.index_copy(1, own, head(features.index_select(1, own)))
        return torch.cat([self.propensity(features), outcome, outcome], dim=-1) + self.base

    def in_own_fold(self, features: Tensor, fold: Tensor) -> Tensor:
        """(units, width) to (units, 3), with each unit passing through one fold's heads."""
        place = functional.one_hot(fold, len(self.base)).cumsum(0)[torch.arange(len(fold)), fold] - 1
        spread = features.new_zeros(len(self.base), int(place.max()) + 1, features.shape[1])
        outputs: Tensor = self(spread.index_put((fold, place), features))
        return outputs[fold, place]

    def forward(self, features: Tensor) -> Tensor:
        outputs = [self.propensity(features), self.untreated(features), self.treated(features)]
        return torch.cat(outputs, dim=-1) + self.base


def losses(outputs: Tensor, treatment: Tensor, outcome: Tensor) -> tuple[Tensor, Tensor]:
    """For each unit, the squared error on the observed arm and the propensity's cross-entropy."""
    observed = torch.where(treatment > 0, outputs[..., 2], outputs[..., 1])
    return (observed - outcome) ** 2, functional.softplus((1 - 2 * treatment) * outputs[..., 0])
