"""BitNet b1.58 layers: ternary weights and int8 activations, trained with straight-through gradients.

In `eval()` under `no_grad()` they follow the arithmetic of `wayfinder.model.ternary` exactly, as the exported ops do.
"""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from wayfinder.model.ternary import LEVELS, SMALLEST_PEAK

NORM_EPSILON = 1e-6


def is_inference(module: nn.Module) -> bool:
    return not module.training and not torch.is_grad_enabled()


def round_to_levels(x: Tensor, dims: tuple[int, ...] = (-1,)) -> tuple[Tensor, Tensor]:
    """Whole numbers within LEVELS, and the gain by which `x` was multiplied to get them."""
    peak = x.abs().amax(dims, keepdim=True).clamp_(min=SMALLEST_PEAK)
    gain = torch.full_like(peak, LEVELS) / peak
    return (x * gain).round_(), gain


def _rms(levels: Tensor) -> Tensor:
    squares = (levels * levels).sum(-1, keepdim=True)
    # In double, since torch's float32 root is not always correctly rounded.
    return ((squares + 1) / levels.shape[-1]).double().sqrt().float()


def _storable(scale: Tensor) -> Tensor:
    """Eleven bits of a scale, so that weights rebuilt from a bundle give the very same scale again."""
    return scale.clamp(min=1e-4).half().float()


class _RoundedNorm(torch.autograd.Function):
    """RMSNorm of the row rounded to int8. The gradient is RMSNorm's own."""

    @staticmethod
    def forward(ctx: Any, x: Tensor) -> Tensor:
        levels, gain = round_to_levels(x.float())
        rms = _rms(levels)
        normed = levels.div_(rms)
        ctx.save_for_backward(normed, gain / rms)
        return normed

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> Tensor:
        normed, factor = ctx.saved_tensors
        along = (grad * normed).mean(-1, keepdim=True)
        return torch.addcmul(grad, normed, along.neg_()).mul_(factor)


class BitLinear(nn.Linear):
    """RMSNorm without a gain, then a linear map. With `ternary=False` nothing is rounded: the float baseline."""

    def __init__(self, in_features: int, out_features: int, bias: bool = True, ternary: bool = True) -> None:
        super().__init__(in_features, out_features, bias)
        self.ternary = ternary

    def rounded(self) -> tuple[Tensor, Tensor]:
        """The weights' signs, and their absmean scale."""
        weight = self.weight.detach().float()
        scale = _storable(weight.abs().mean())
        return (weight / scale).round_().clamp_(-1, 1), scale

    def forward(self, x: Tensor) -> Tensor:
        if not self.ternary:
            normed = x * torch.rsqrt(x.pow(2).mean(-1, keepdim=True) + NORM_EPSILON)
            return functional.linear(normed, self.weight, self.bias)
        signs, scale = self.rounded()
        if not is_inference(self):
            weight = self.weight + (signs * scale - self.weight.detach())
            return functional.linear(_RoundedNorm.apply(x), weight, self.bias)
        levels, _ = round_to_levels(x.float())
        with torch.autocast(x.device.type, enabled=False):
            y = functional.linear(levels, signs) * (scale / _rms(levels))
        return y if self.bias is None else y + self.bias


class ByteEmbedding(nn.Embedding):
    """An embedding whose rows are rounded to int8, each with a step of its own."""

    def __init__(self, num_embeddings: int, embedding_dim: int, rounding: bool = True) -> None:
        super().__init__(num_embeddings, embedding_dim)
        self.rounding = rounding

    @staticmethod
    def rounded(rows: Tensor) -> tuple[Tensor, Tensor]:
        rows = rows.detach().float()
        step = _storable(rows.abs().amax(-1, keepdim=True) / LEVELS)
        return (rows / step).round_(), step

    def forward(self, ids: Tensor) -> Tensor:
        rows = super().forward(ids)
        if not self.rounding:
            return rows
        levels, step = self.rounded(rows)
        return levels * step + (rows - rows.detach())
