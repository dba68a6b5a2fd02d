"""Ternary weights at 2 bits each, and the arithmetic of the custom ops in NumPy.

Every sum here is a sum of small integers, so it is the same in any order, and every other step is one rounded float32
operation. That is what lets torch, the ONNX functions and each native path agree to the last bit. It matters because a
difference of one bit can flip a rounding, and the flip spreads through the layers that follow.
"""

from dataclasses import dataclass

import numpy as np

OP_DOMAIN = "ai.wayfinder"
LEVELS = 126  # One short of int8's range: the paired kernel adds a weight to an activation within a byte.
SMALLEST_PEAK = 1e-4  # Stands in for the largest magnitude of a row of zeros.
ATTENTION_LEVELS = 255  # The key with the best score gets this weight.
SQUARINGS = 8  # exp(x) is taken as (1 + x/256)^256, which needs multiplications alone.
SMALLEST_BASE = 1 - 8 / 2**SQUARINGS  # exp(-8) already rounds to a weight of zero.

_SHIFTS = np.array([0, 2, 4, 6], dtype=np.uint8)
_f32 = np.float32


def pack(signs: np.ndarray) -> np.ndarray:
    """[outputs, inputs] of -1, 0, +1 to [outputs, ceil(inputs / 4)] bytes: sign + 1, the first input lowest."""
    if not np.isin(signs, (-1, 0, 1)).all():
        raise ValueError("ternary weights must be -1, 0 or +1")
    codes = (np.pad(signs, ((0, 0), (0, -signs.shape[1] % 4))) + 1).astype(np.uint8)
    return np.bitwise_or.reduce(codes.reshape(len(codes), -1, 4) << _SHIFTS, axis=2)


def unpack(packed: np.ndarray, inputs: int) -> np.ndarray:
    codes = (packed[:, :, None] >> _SHIFTS) & 3
    return codes.reshape(len(packed), -1)[:, :inputs].astype(np.int8) - 1


def rotary_table(positions: int, head_size: int, base: float) -> np.ndarray:
    """[2, positions, head_size / 2]: the cosines, then the sines, of the rotary position embedding."""
    angles = np.outer(np.arange(positions), base ** -(np.arange(0, head_size, 2) / head_size))
    return np.stack([np.cos(angles), np.sin(angles)]).astype(_f32)


@dataclass(frozen=True)
class Weights:
    packed: np.ndarray
    scale: np.ndarray  # float32, one value
    bias: np.ndarray  # float32, [outputs]


def _round(x: np.ndarray, axes: tuple[int, ...]) -> tuple[np.ndarray, np.ndarray]:
    """Integers within LEVELS, and the gain by which `x` was multiplied to get them."""
    gain = _f32(LEVELS) / np.maximum(np.abs(x).max(axes, keepdims=True), _f32(SMALLEST_PEAK))
    return np.rint(x * gain).astype(np.float64), gain


def linear(x: np.ndarray, weights: Weights) -> np.ndarray:
    """The op `TernaryLinear`: round each row to int8, bring it to unit RMS, and multiply by the weights."""
    levels, _ = _round(x, (-1,))
    squares = np.square(levels).sum(-1, keepdims=True).astype(_f32)
    rms = np.sqrt((squares + _f32(1)) / _f32(x.shape[-1]))
    sums = (levels @ unpack(weights.packed, x.shape[-1]).T).astype(_f32)
    return sums * (weights.scale / rms) + weights.bias


def _rotate(x: np.ndarray, rotary: np.ndarray) -> np.ndarray:
    (cos, sin), (low, high) = rotary, np.split(x, 2, axis=-1)
    return np.concatenate([low * cos - high * sin, high * cos + low * sin], axis=-1)


def _attend(qkv: np.ndarray, rotary: np.ndarray) -> np.ndarray:
    """Attention in int8 among the tokens of one sequence, with one gain for each head's queries, keys and values."""
    tokens, head_size = len(qkv), 2 * rotary.shape[-1]
    q, k, v = qkv.reshape(tokens, 3, -1, head_size).transpose(1, 2, 0, 3)
    (q, q_gain), (k, k_gain), (v, v_gain) = (_round(x, (1, 2)) for x in (_rotate(q, rotary), _rotate(k, rotary), v))
    scores = (q @ k.transpose(0, 2, 1)).astype(_f32)
    slope = _f32(2**-SQUARINGS) / np.sqrt(_f32(head_size)) / (q_gain * k_gain)
    base = np.maximum((scores - scores.max(-1, keepdims=True)) * slope + _f32(1), _f32(SMALLEST_BASE))
    for _ in range(SQUARINGS):
        base = base * base
    shares = np.rint(base * _f32(ATTENTION_LEVELS))
    mixed = (shares @ v).astype(_f32) * (_f32(1) / (shares.sum(-1, keepdims=True) * v_gain))
    return mixed.transpose(1, 0, 2).reshape(tokens, -1)


def layer(x: np.ndarray, mask: np.ndarray, rotary: np.ndarray, weights: list[Weights]) -> np.ndarray:
    """The op `TernaryLayer`: attention, then feed-forward, each added to its input. Padding comes out as zeros."""
    qkv, out, up, down = weights
    result = np.zeros_like(x)
    for row, kept in enumerate(mask != 0):
        if kept.any():
            h = x[row, kept]
            h = h + linear(_attend(linear(h, qkv), rotary[:, np.flatnonzero(kept)]), out)
            result[row, kept] = h + linear(np.square(np.maximum(linear(h, up), 0)), down)
    return result
