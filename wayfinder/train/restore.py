"""Rebuilds the torch model from a bundle. It gives the bundle's outputs, and training can go on from it."""

from pathlib import Path

import numpy as np
import onnx
import torch
from torch import nn

from wayfinder.errors import WayfinderError
from wayfinder.manifest import ENCODER, MANIFEST, NAVIGATOR, check_bundle
from wayfinder.ternary import unpack
from wayfinder.train.layers import BitLinear, ByteEmbedding
from wayfinder.train.model import Model, load, untrained


def _latent(signs: np.ndarray, scale: np.ndarray) -> np.ndarray:
    """Float weights that round to these signs, and whose mean magnitude is this scale."""
    return signs * (float(scale) / max(float(np.abs(signs).mean()), 1e-9))


def _fill(part: nn.Module, path: Path) -> None:
    stored = {tensor.name: onnx.numpy_helper.to_array(tensor) for tensor in onnx.load(path).graph.initializer}
    for name, module in part.named_modules():
        if isinstance(module, BitLinear) and f"{name}.scale" in stored:
            packed = stored.get(f"{name}.packed")
            signs = stored[f"{name}.signs"].T if packed is None else unpack(packed, module.in_features)
            stored[f"{name}.weight"] = _latent(signs, stored[f"{name}.scale"])
        elif isinstance(module, ByteEmbedding) and module.rounding:
            stored[f"{name}.weight"] = stored[f"{name}.levels"] * stored[f"{name}.step"]
    # What the graph lacks, such as BERT's pooler, has no part in any output.
    state = {name: torch.tensor(stored[name]) for name in part.state_dict().keys() & stored.keys()}
    part.load_state_dict(state, strict=False)


def restore(bundle: Path) -> Model:
    check_bundle(bundle)
    model = untrained(bundle)
    _fill(model.encoder, bundle / ENCODER)
    _fill(model.heads, bundle / NAVIGATOR)
    return model


def load_any(folder: Path) -> Model:
    """The model of a checkpoint or of a bundle."""
    if not folder.is_dir():
        raise WayfinderError(f"There is no folder {folder}.", "Name a checkpoint that `wayfinder train` wrote.")
    return restore(folder) if (folder / MANIFEST).exists() or (folder / ENCODER).exists() else load(folder)
