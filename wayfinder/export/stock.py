"""A graph with ternary ops as the same network in stock ops. It needs no torch."""

from collections.abc import Iterable

import onnx.inliner
from onnx import FunctionProto, ModelProto, numpy_helper

from wayfinder.model.ternary import OP_DOMAIN, unpack


def in_stock_ops(model: ModelProto, functions: Iterable[FunctionProto]) -> ModelProto:
    """Each op is expanded by these functions, and multiplies by a constant float32 matrix named `….signs`."""
    if not model.functions:
        return model
    stock = ModelProto()
    stock.CopyFrom(model)
    del stock.functions[:]
    stock.functions.extend(function for function in functions if function.name != "Unpack")
    stock = onnx.inliner.inline_local_functions(stock)
    graph = stock.graph

    initializers = {tensor.name: tensor for tensor in graph.initializer}
    signs: dict[str, str] = {}
    for node in list(graph.node):
        if node.op_type == "Unpack":
            packed = initializers[node.input[0]]
            inputs = int(next(entry.value for entry in model.metadata_props if entry.key == f"{packed.name}.inputs"))
            name = signs[node.output[0]] = packed.name.removesuffix("packed") + "signs"
            packed.CopyFrom(numpy_helper.from_array(unpack(numpy_helper.to_array(packed), inputs).T.astype("f4"), name))
            graph.node.remove(node)
        else:
            node.input[:] = [signs.get(name, name) for name in node.input]
    del stock.functions[:]
    stock.opset_import.remove(next(opset for opset in stock.opset_import if opset.domain == OP_DOMAIN))
    return stock
