"""Fits a small dense network to weighted probabilities, in NumPy: it is too small to be worth loading torch for."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

Layers = list[tuple[np.ndarray, np.ndarray]]
BATCH = 512


def fit_dense(
    inputs: np.ndarray,
    labels: np.ndarray,
    weights: np.ndarray,
    hidden: Sequence[int],
    steps: int,
    rate: float = 3e-3,
    decay: float = 0.1,
    seed: int = 0,
) -> Layers:
    """AdamW on cross-entropy. The layers that it gives take the inputs as they are, and end in log-odds."""
    random = np.random.default_rng(seed)
    mean, scale = inputs.mean(axis=0, dtype=np.float64).astype(np.float32), inputs[::7].std(axis=0) + 0.05
    weights = weights / weights.mean()
    layers = [
        (random.normal(0, np.sqrt(1 / wide), (wide, narrow)).astype(np.float32), np.zeros(narrow, np.float32))
        for wide, narrow in pairwise([inputs.shape[1], *hidden, 1])
    ]
    layers[-1][1][:] = np.log(np.average(labels, weights=weights) + 1e-6)
    parameters = [each for layer in layers for each in layer]
    moments = [(np.zeros_like(each), np.zeros_like(each)) for each in parameters]
    for step in range(steps):
        rows = random.integers(len(inputs), size=BATCH)
        gradients = _gradients(layers, (inputs[rows] - mean) / scale, labels[rows], weights[rows])
        now = rate * min((step + 1) / 100, 1 - step / steps)
        for parameter, gradient, (first, second) in zip(parameters, gradients, moments, strict=True):
            first += 0.1 * (gradient - first)
            second += 0.01 * (gradient**2 - second)
            parameter -= now * (first / (np.sqrt(second) + 1e-8) + decay * (parameter.ndim > 1) * parameter)
    matrix, bias = layers[0]
    return [(matrix / scale[:, None], bias - (mean / scale) @ matrix), *layers[1:]]


def _gradients(layers: Layers, inputs: np.ndarray, labels: np.ndarray, weights: np.ndarray) -> list[np.ndarray]:
    values = [inputs]
    for matrix, bias in layers[:-1]:
        values.append(np.maximum(values[-1] @ matrix + bias, 0))
    logits = values[-1] @ layers[-1][0] + layers[-1][1]
    error = (0.5 + 0.5 * np.tanh(logits / 2) - labels[:, None]) * weights[:, None] / len(inputs)
    gradients: list[np.ndarray] = []
    for (matrix, _), value in zip(layers[::-1], values[::-1], strict=True):
        gradients[:0] = [value.T @ error, error.sum(axis=0)]
        if value is not inputs:
            error = (error @ matrix.T) * (value > 0)
    return gradients
