"""The whole model, and its checkpoint: a transformers model folder, with the heads and the tokenizer beside it."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file
from torch import Tensor, nn
from transformers import AutoConfig, AutoModel, AutoModelForTextEncoding, PretrainedConfig, PreTrainedModel

import wayfinder.train.encoder  # noqa: F401  (registers the ternary encoder)
from wayfinder.errors import WayfinderError
from wayfinder.model.layout import Layout
from wayfinder.model.tokens import Tokenizer
from wayfinder.train.heads import Heads

HEADS_FILE = "heads.safetensors"
# Texts are encoded in runs of like length and about this many tokens: little padding, and it all stays in cache.
RUN_TOKENS = {"cpu": 768, "cuda": 65536}


class Model(nn.Module):
    def __init__(self, encoder: PreTrainedModel, layout: Layout, tokenizer: Tokenizer) -> None:
        super().__init__()
        encoder.config.use_cache = False
        self.encoder = encoder
        self.heads = Heads(layout)
        self.layout = layout
        self.tokenizer = tokenizer

    def pool(self, texts: Sequence[Sequence[int]]) -> Tensor:
        """The mean of the encoder's output over the tokens of each text."""
        device = self.heads.naming.device
        order = sorted(range(len(texts)), key=lambda index: -len(texts[index]))
        means, start = [], 0
        while start < len(order):
            width = len(texts[order[start]])
            run = [texts[index] for index in order[start : start + max(1, RUN_TOKENS.get(device.type, 4096) // width)]]
            ids = torch.tensor([[*text, *[0] * (width - len(text))] for text in run], device=device)
            lengths = torch.tensor([[len(text)] for text in run], device=device)
            mask = (torch.arange(width, device=device) < lengths).long()
            hidden = self.encoder(input_ids=ids, attention_mask=mask).last_hidden_state
            means.append((hidden.float() * mask[..., None]).sum(1) / lengths)
            start += len(run)
        return torch.cat(means)[torch.tensor(order, device=device).argsort()]

    def save(self, folder: Path) -> None:
        self.encoder.save_pretrained(folder)
        save_file(self.heads.state_dict(), folder / HEADS_FILE)
        self.layout.save(folder)
        self.tokenizer.save(folder)


def encoder_class(config: PretrainedConfig) -> Any:
    """T5 and its kin have a class for the encoder alone. Of any other model we take the body."""
    return AutoModelForTextEncoding if "t5" in config.model_type else AutoModel


def load_encoder(source: str | Path) -> PreTrainedModel:
    """Any transformers model, by name or folder. Pickled weights are never read."""
    try:
        config = AutoConfig.from_pretrained(source)
        encoder = encoder_class(config).from_pretrained(source, use_safetensors=True, dtype=torch.float32)
    except (OSError, ValueError, SafetensorError) as error:
        raise WayfinderError(f"Cannot load the encoder {source}: {error}") from None
    if encoder.config.is_encoder_decoder and "t5" not in config.model_type:
        raise WayfinderError(f"{source} is an encoder-decoder model.", "Use an encoder, a decoder, or one of T5's kin.")
    return encoder


def load(checkpoint: Path) -> Model:
    layout = Layout.load(checkpoint)
    model = Model(load_encoder(checkpoint), layout, Tokenizer.load(checkpoint))
    try:
        model.heads.load_state_dict(load_file(checkpoint / HEADS_FILE))
    except (OSError, RuntimeError, SafetensorError) as error:
        raise WayfinderError(f"Cannot read {checkpoint / HEADS_FILE}: {error}") from None
    return model.eval()
