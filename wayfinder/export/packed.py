"""Stand-ins for the trained layers, which hold the weights packed and are traced as the custom ops."""

from copy import deepcopy
from typing import Any

import torch
from torch import Tensor, nn

from wayfinder.model.ternary import OP_DOMAIN, pack
from wayfinder.train.encoder import TernaryLayer
from wayfinder.train.layers import BitLinear, ByteEmbedding


class _Op(torch.autograd.Function):
    """Tracing needs only the output's shape. The values are checked afterwards, against the trained model."""

    @staticmethod
    def forward(ctx: Any, name: str, outputs: int, x: Tensor, *rest: Tensor) -> Tensor:
        return x.new_zeros(*x.shape[:-1], outputs)

    @staticmethod
    def symbolic(graph: Any, name: str, outputs: int, x: Any, *rest: Any) -> Any:
        y = graph.op(f"{OP_DOMAIN}::{name}", x, *rest)
        sizes = x.type().varyingSizes()
        return y.setType(x.type().with_sizes([*sizes[:-1], outputs])) if sizes else y


class PackedLinear(nn.Module):
    packed: Tensor
    scale: Tensor
    bias: Tensor

    def __init__(self, linear: BitLinear) -> None:
        super().__init__()
        signs, scale = linear.rounded()
        self.inputs, self.outputs = linear.in_features, linear.out_features
        self.register_buffer("packed", torch.from_numpy(pack(signs.numpy())))
        self.register_buffer("scale", scale)
        self.register_buffer("bias", torch.zeros(self.outputs) if linear.bias is None else linear.bias.detach())

    def forward(self, x: Tensor) -> Tensor:
        return _Op.apply("TernaryLinear", self.outputs, x, self.packed, self.scale, self.bias)


class PackedLayer(nn.Module):
    def __init__(self, layer: TernaryLayer) -> None:
        super().__init__()
        self.qkv, self.out, self.up, self.down = map(PackedLinear, (layer.qkv, layer.out, layer.up, layer.down))

    def forward(self, x: Tensor, mask: Tensor, rotary: Tensor) -> Tensor:
        matrices = (self.qkv, self.out, self.up, self.down)
        weights = [tensor for matrix in matrices for tensor in (matrix.packed, matrix.scale, matrix.bias)]
        return _Op.apply("TernaryLayer", self.down.outputs, x, mask, rotary, *weights)


class PackedEmbedding(nn.Module):
    levels: Tensor
    step: Tensor

    def __init__(self, embedding: ByteEmbedding) -> None:
        super().__init__()
        levels, step = embedding.rounded(embedding.weight)
        self.register_buffer("levels", levels.to(torch.int8))
        self.register_buffer("step", step)

    def forward(self, ids: Tensor) -> Tensor:
        return nn.functional.embedding(ids, self.levels).float() * nn.functional.embedding(ids, self.step)


class FusableNorm(nn.Module):
    """RMSNorm in the spelling that ONNX Runtime fuses into one op, which needs a gain."""

    gain: Tensor

    def __init__(self, norm: nn.RMSNorm) -> None:
        super().__init__()
        self.epsilon = norm.eps or torch.finfo().eps
        self.register_buffer("gain", torch.ones(norm.normalized_shape))

    def forward(self, x: Tensor) -> Tensor:
        return x / torch.sqrt(x.pow(2).mean(-1, keepdim=True) + self.epsilon) * self.gain


def _stand_in(module: nn.Module) -> nn.Module:
    if isinstance(module, TernaryLayer) and module.qkv.ternary:
        return PackedLayer(module)
    if isinstance(module, BitLinear) and module.ternary:
        return PackedLinear(module)
    if isinstance(module, ByteEmbedding) and module.rounding:
        return PackedEmbedding(module)
    if isinstance(module, nn.RMSNorm) and not module.elementwise_affine:
        return FusableNorm(module)
    for name, child in module.named_children():
        setattr(module, name, _stand_in(child))
    return module


def packed_copy(module: nn.Module) -> nn.Module:
    """A copy of `module` with a stand-in for each ternary layer. The rest is traced as stock ops."""
    return _stand_in(deepcopy(module)).eval()
