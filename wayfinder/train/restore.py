"""Rebuilds the torch model from a bundle. It gives the bundle's outputs, and training can go on from it."""

import json
from pathlib import Path

import numpy as np
import onnx
import torch
from torch import nn
from transformers import CONFIG_NAME, AutoConfig, PretrainedConfig

from wayfinder.errors import WayfinderError
from wayfinder.model.layout import Layout
from wayfinder.model.manifest import ENCODER, MANIFEST, NAVIGATOR, check_bundle
from wayfinder.model.ternary import unpack
from wayfinder.model.tokens import Tokenizer
from wayfinder.train.encoder import TernaryConfig, TernaryEncoder
from wayfinder.train.layers import BitLinear, ByteEmbedding
from wayfinder.train.model import Model, encoder_class, load


def save_config(config: PretrainedConfig, bundle: Path) -> None:
    """optimum opens only model types that transformers knows, so a bundle names the ternary encoder's nearest kin."""
    stored = config.to_diff_dict()
    if isinstance(config, TernaryConfig):
        stored |= {"model_type": "bitnet", "architectures": [TernaryEncoder.__name__]}
    (bundle / CONFIG_NAME).write_text(json.dumps(stored, indent=2, sort_keys=True), encoding="utf-8")


def _load_config(bundle: Path) -> PretrainedConfig:
    stored = json.loads((bundle / CONFIG_NAME).read_bytes())
    if stored.get("architectures") == [TernaryEncoder.__name__]:
        return TernaryConfig.from_dict(stored | {"model_type": TernaryConfig.model_type})
    return AutoConfig.from_pretrained(bundle)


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
    config = _load_config(bundle)
    model = Model(encoder_class(config).from_config(config), Layout.load(bundle), Tokenizer.load(bundle)).eval()
    _fill(model.encoder, bundle / ENCODER)
    _fill(model.heads, bundle / NAVIGATOR)
    return model


def load_any(folder: Path) -> Model:
    """The model of a checkpoint or of a bundle."""
    if not folder.is_dir():
        raise WayfinderError(f"There is no folder {folder}.", "Name a checkpoint that `wayfinder train` wrote.")
    return restore(folder) if (folder / MANIFEST).exists() or (folder / ENCODER).exists() else load(folder)
