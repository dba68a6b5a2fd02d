"""Traces the encoder, through optimum, and the heads into ONNX files."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import onnx
import torch
from optimum.exporters.onnx import OnnxConfig, export
from optimum.utils import NormalizedConfig
from torch import Tensor, nn

from wayfinder.export.functions import OPSET, add_functions
from wayfinder.export.packed import PackedLinear, packed_copy
from wayfinder.export.stock import in_stock_ops

_AXES = {0: "batch_size", 1: "sequence_length"}


class EncoderConfig(OnnxConfig):
    """The one signature of every bundle's encoder, whatever its architecture."""

    NORMALIZED_CONFIG_CLASS = NormalizedConfig

    @property
    def inputs(self) -> dict[str, dict[int, str]]:
        return {"input_ids": _AXES, "attention_mask": _AXES}

    def generate_dummy_inputs(self, framework: str = "pt", **shapes: Any) -> dict[str, Tensor]:
        # With padding, or transformers would trace a shortcut that ignores the mask.
        mask = torch.tensor([[1, 1, 1, 1, 1], [1, 1, 1, 0, 0]])
        return {"input_ids": 3 * mask, "attention_mask": mask}


@contextmanager
def _quietly() -> Iterator[None]:
    """The tracer warns of what might differ from torch; the parity check finds what does."""
    with warnings.catch_warnings(), torch.no_grad():
        warnings.simplefilter("ignore")
        yield


def export_encoder(encoder: nn.Module, path: Path, precision: str) -> None:
    packed = packed_copy(encoder)
    with _quietly():
        # Folding would rename the weights, and `restore` finds them by name. ONNX Runtime folds as it loads.
        export(
            packed, EncoderConfig(packed.config), path, OPSET, disable_dynamic_axes_fix=True, do_constant_folding=False
        )
    _finish(packed, path, precision)


def export_heads(heads: Any, path: Path, precision: str) -> None:
    packed, inputs = packed_copy(heads), heads.example_inputs()
    with _quietly():
        torch.onnx.export(
            packed,
            tuple(inputs.values()),
            path,
            input_names=list(inputs),
            output_names=list(heads.output_names),
            dynamic_axes={name: {0: "batch_size"} for name in (*inputs, *heads.output_names)},
            opset_version=OPSET,
            do_constant_folding=False,
            dynamo=False,
        )
    _finish(packed, path, precision)


def _undo_sharing(graph: onnx.GraphProto) -> None:
    """The tracer makes equal weights one, behind `Identity` nodes. Each gets its own again, under its own name."""
    initializers = {tensor.name: tensor for tensor in graph.initializer}
    for node in [node for node in graph.node if node.op_type == "Identity" and node.input[0] in initializers]:
        copy = graph.initializer.add()
        copy.CopyFrom(initializers[node.input[0]])
        copy.name = node.output[0]
        graph.node.remove(node)


def _finish(packed: nn.Module, path: Path, precision: str) -> None:
    model = onnx.load(path, load_external_data=False)
    _undo_sharing(model.graph)
    add_functions(model)
    if model.functions:
        # Packing pads each row to whole bytes, which hides its true length.
        linears = ((name, module) for name, module in packed.named_modules() if isinstance(module, PackedLinear))
        onnx.helper.set_model_props(model, {f"{name}.packed.inputs": str(module.inputs) for name, module in linears})
    onnx.save(in_stock_ops(model, model.functions) if precision == "fp32" else model, path)
    onnx.checker.check_model(path, full_check=True)
