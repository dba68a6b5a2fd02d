"""The ternary encoder, as a transformers model. Importing this module registers it with `AutoModel`."""

from functools import cache
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers import AutoConfig, AutoModel, PretrainedConfig, PreTrainedModel
from transformers.modeling_outputs import BaseModelOutput

from wayfinder.errors import WayfinderError
from wayfinder.model.ternary import ATTENTION_LEVELS, SMALLEST_BASE, SQUARINGS, rotary_table
from wayfinder.train.layers import NORM_EPSILON, BitLinear, ByteEmbedding, is_inference, round_to_levels

# Embeddings are kept at the size of the other weights, so that one learning rate suits all, and enlarged on use.
EMBEDDING_GAIN = 16.0


class TernaryConfig(PretrainedConfig):
    model_type = "wayfinder-ternary"

    def __init__(
        self,
        vocab_size: int = 4096,
        hidden_size: int = 256,
        intermediate_size: int = 512,
        num_hidden_layers: int = 4,
        num_attention_heads: int = 4,
        max_position_embeddings: int = 512,
        rotary_base: float = 1000.0,
        hidden_dropout_prob: float = 0.0,
        ternary: bool = True,
        **kwargs: Any,
    ) -> None:
        if hidden_size % (8 * num_attention_heads):
            raise WayfinderError(f"hidden_size ({hidden_size}) must be a multiple of 8 x num_attention_heads")
        self.vocab_size = vocab_size
        self.hidden_size = hidden_size
        self.intermediate_size = intermediate_size
        self.num_hidden_layers = num_hidden_layers
        self.num_attention_heads = num_attention_heads
        self.max_position_embeddings = max_position_embeddings
        self.rotary_base = rotary_base
        self.hidden_dropout_prob = hidden_dropout_prob
        self.ternary = ternary
        super().__init__(**kwargs)


_rotary_table = cache(rotary_table)


def rotary_of(config: TernaryConfig) -> Tensor:
    head_size = config.hidden_size // config.num_attention_heads
    return torch.from_numpy(_rotary_table(config.max_position_embeddings, head_size, config.rotary_base))


def _rotate(x: Tensor, rotary: Tensor) -> Tensor:
    (cos, sin), (low, high) = rotary[:, : x.shape[-2]].to(x.dtype), x.chunk(2, dim=-1)
    return torch.cat([low * cos - high * sin, high * cos + low * sin], dim=-1)


def _attend_in_int8(q: Tensor, k: Tensor, v: Tensor, kept: Tensor) -> Tensor:
    """Softmax attention as the exported op rounds it. `q`, `k` and `v` are [batch, heads, tokens, head size]."""
    rounded = (round_to_levels(x * kept[:, None, :, None], (2, 3)) for x in (q, k, v))
    (q, q_gain), (k, k_gain), (v, v_gain) = rounded
    with torch.autocast(q.device.type, enabled=False):
        scores = (q @ k.transpose(2, 3)).masked_fill_(~kept[:, None, None, :], -1e30)
        slope = q.new_tensor(2**-SQUARINGS) / q.new_tensor(q.shape[-1] ** 0.5) / (q_gain * k_gain)
        base = scores.sub_(scores.amax(-1, keepdim=True)).mul_(slope).add_(1).clamp_(min=SMALLEST_BASE)
        for _ in range(SQUARINGS):
            base.mul_(base)
        shares = base.mul_(ATTENTION_LEVELS).round_()
        return (shares @ v) * (shares.sum(-1, keepdim=True) * v_gain).reciprocal()


class TernaryLayer(nn.Module):
    """Rotary attention, then a squared-ReLU feed-forward block. Padding comes out as zeros."""

    def __init__(self, config: TernaryConfig) -> None:
        super().__init__()
        hidden, inner = config.hidden_size, config.intermediate_size
        self.heads = config.num_attention_heads
        self.qkv = BitLinear(hidden, 3 * hidden, ternary=config.ternary)
        self.out = BitLinear(hidden, hidden, ternary=config.ternary)
        self.up = BitLinear(hidden, inner, ternary=config.ternary)
        self.down = BitLinear(inner, hidden, ternary=config.ternary)
        self.dropout = nn.Dropout(config.hidden_dropout_prob)

    def forward(self, x: Tensor, mask: Tensor, rotary: Tensor) -> Tensor:
        batch, tokens, _ = x.shape
        q, k, v = (part.transpose(1, 2) for part in self.qkv(x).view(batch, tokens, 3, self.heads, -1).unbind(2))
        q, k, kept = _rotate(q, rotary), _rotate(k, rotary), mask != 0
        if self.qkv.ternary and is_inference(self):
            mixed = _attend_in_int8(q, k, v, kept)
        else:
            mixed = functional.scaled_dot_product_attention(q, k, v, kept[:, None, None, :])
        x = x + self.dropout(self.out(mixed.transpose(1, 2).flatten(2)))
        return (x + self.dropout(self.down(functional.relu(self.up(x)).square()))) * kept.unsqueeze(-1)


class TernaryEncoder(PreTrainedModel):
    config: TernaryConfig
    base_model_prefix = "encoder"

    def __init__(self, config: TernaryConfig) -> None:
        super().__init__(config)
        self.embeddings = ByteEmbedding(config.vocab_size, config.hidden_size, rounding=config.ternary)
        self.layers = nn.ModuleList(TernaryLayer(config) for _ in range(config.num_hidden_layers))
        self.norm = nn.RMSNorm(config.hidden_size, NORM_EPSILON, elementwise_affine=False)
        self.post_init()

    def _init_weights(self, module: nn.Module) -> None:
        if isinstance(module, ByteEmbedding):
            nn.init.normal_(module.weight, std=0.04)
        elif isinstance(module, BitLinear):
            nn.init.normal_(module.weight, std=0.6 * module.in_features**-0.5)
            nn.init.zeros_(module.bias)

    def get_input_embeddings(self) -> nn.Module:
        return self.embeddings

    def forward(self, input_ids: Tensor, attention_mask: Tensor | None = None) -> BaseModelOutput:
        """`last_hidden_state` has unit RMS at each token, and zeros at padding."""
        mask = torch.ones_like(input_ids) if attention_mask is None else attention_mask
        rotary = rotary_of(self.config).to(input_ids.device)
        x = self.embeddings(input_ids) * EMBEDDING_GAIN
        for layer in self.layers:
            x = layer(x, mask, rotary)
        return BaseModelOutput(last_hidden_state=self.norm(x))


AutoConfig.register(TernaryConfig.model_type, TernaryConfig)
AutoModel.register(TernaryConfig, TernaryEncoder)
