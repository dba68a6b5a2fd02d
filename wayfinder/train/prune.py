"""Structured pruning of a pretrained model: whole layers, and the neurons of each feed-forward block."""

import copy
from collections.abc import Sequence
from functools import partial

import torch
from torch import Tensor, nn
from transformers import PreTrainedModel

from wayfinder.errors import WayfinderError
from wayfinder.train.model import encoder_class

# What the configurations of BERT and Llama, DistilBERT, T5 and GPT-2 call the width of the feed-forward block.
WIDTH_NAMES = ("intermediate_size", "hidden_dim", "d_ff", "n_inner")


def prune(encoder: PreTrainedModel, layers: float, neurons: float, samples: Sequence[Sequence[int]]) -> PreTrainedModel:
    """A smaller model of the same class: evenly spaced layers, and the neurons that add most on the samples."""
    config = copy.deepcopy(encoder.config)
    stacks = [
        (name, module)
        for name, module in encoder.named_modules()
        if isinstance(module, nn.ModuleList) and len(module) == config.num_hidden_layers
    ]
    width_name = next((name for name in WIDTH_NAMES if hasattr(config, name)), None)
    if not stacks or not width_name:
        raise WayfinderError(f"Cannot find the layers and feed-forward blocks of a {config.model_type} to prune.")
    prefix, stack = stacks[0]
    kept = torch.linspace(0, len(stack) - 1, max(1, round(layers * len(stack)))).round().int().tolist()
    width = getattr(config, width_name) or 4 * config.hidden_size
    narrow = max(1, round(neurons * width))
    config.num_hidden_layers = len(kept)
    setattr(config, width_name, narrow)
    if getattr(config, "layer_types", None):
        config.layer_types = [config.layer_types[layer] for layer in kept]
    smaller = encoder_class(config).from_config(config)

    best = [worth.topk(narrow).indices.sort().values for worth in _worth(encoder, stack, width, samples)]
    old, weights = encoder.state_dict(), {}
    for name, wanted in smaller.state_dict().items():
        if not name.startswith(f"{prefix}."):
            weights[name] = old[name]
            continue
        number, _, rest = name.removeprefix(f"{prefix}.").partition(".")
        weight = old[f"{prefix}.{kept[int(number)]}.{rest}"]
        for axis in range(weight.dim()):
            if weight.shape[axis] != wanted.shape[axis]:
                # Some models keep a block's gate and its input in one matrix.
                blocks = weight.unflatten(axis, (-1, width))
                weight = blocks.index_select(axis + 1, best[kept[int(number)]]).flatten(axis, axis + 1)
        weights[name] = weight
    smaller.load_state_dict(weights)
    return smaller


@torch.no_grad()
def _worth(encoder: PreTrainedModel, stack: nn.ModuleList, width: int, samples: Sequence[Sequence[int]]) -> Tensor:
    """[layers, width]: the size of each neuron's activation, times that of the weights that carry it on."""
    worth = torch.zeros(len(stack), width)

    def measure(layer: int, module: nn.Module, inputs: tuple[Tensor, ...]) -> None:
        if inputs and inputs[0].shape[-1] == width:
            onward = module.get_parameter("weight").norm(dim=0 if isinstance(module, nn.Linear) else 1)
            worth[layer] += inputs[0].flatten(0, -2).abs().sum(0) * onward

    hooks = [
        module.register_forward_pre_hook(partial(measure, number))
        for number, layer in enumerate(stack)
        for module in layer.modules()
        if getattr(module, "weight", worth[0]).dim() == 2
    ]
    for sample in samples:
        encoder(input_ids=torch.tensor([sample]))
    for hook in hooks:
        hook.remove()
    return worth
